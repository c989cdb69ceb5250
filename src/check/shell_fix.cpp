#include "check/shell_fix.h"

#include "base/format.h"
#include "derive/software.h"

namespace stepcheck {
namespace {

FixLines point_variables_at(const Software& software, const RocmInstall& install) {
    const std::string prefix = install.opt_path.empty() ? install.prefix : install.opt_path;
    FixLines lines{export_line("ROCM_PATH", prefix)};
    if (software.variables.has("HIP_PATH")) lines.emplace_back("unset HIP_PATH");
    lines.push_back(prepend_line("PATH", prefix + "/bin"));
    lines.push_back(prepend_line("LD_LIBRARY_PATH", replace_all(install.library_directory, install.prefix, prefix)));
    return lines;
}

}  // namespace

std::string fix_text(const FixLines& lines) { return join(lines, "\n"); }

std::string export_line(const std::string& variable, const std::string& value) {
    return strfmt("export {}={}", shell_word(variable), shell_word(value));
}

std::string prepend_line(const std::string& variable, const std::string& entry) {
    // An empty entry would stand for the working directory.
    return export_line(variable, entry) + (variable == "PATH" ? ":\"$PATH\"" : strfmt("\"${{{0}:+:${0}}}\"", variable));
}

std::string drop_line(const Software& software, const std::string& variable, const std::vector<std::string>& entries) {
    const auto is_dropped = [&](const std::string& entry) { return entry.empty() || has(entries, entry); };
    if (all(split(variable_of(software, variable), ':'), is_dropped)) return "unset " + variable;
    const auto patterns =
        mapped(sorted_set(entries), [](const std::string& entry) { return "-e " + shell_word(entry); });
    return strfmt("export {0}=\"$(printenv {0} | tr : '\\n' | grep -vxF {1} | paste -sd: -)\"", variable,
                  join(patterns, " "));
}

const Module* rocm_module_for(const Software& software, const Version& release) {
    for (const Module& module : software.rocm_modules) {
        if (module.release() == release) return &module;
    }
    return nullptr;
}

std::string load_rocm_line(const Software& software, const Module& module) {
    const Module* const loaded = software.module("rocm");
    if (loaded == nullptr) return "module load " + shell_word(module.full_name());
    return strfmt("module swap {} {}", shell_word(loaded->full_name()), shell_word(module.full_name()));
}

FixLines select_rocm_lines(const Software& software, const RocmInstall& install) {
    const Module* const loaded = software.module("rocm");
    const Module* const module = install.version() ? rocm_module_for(software, *install.version()) : nullptr;
    const bool is_loaded = loaded != nullptr && loaded->release() == install.version();
    if (module != nullptr && !is_loaded) return {load_rocm_line(software, *module)};
    FixLines lines;
    if (loaded != nullptr && !is_loaded) lines.push_back("module unload " + shell_word(loaded->full_name()));
    append(lines, point_variables_at(software, install));
    return lines;
}

FixLines replace_stale_lines(const Software& software, const RocmInstall* replacement) {
    const Module* const loaded = software.module("rocm");
    std::map<std::string, std::vector<std::string>> by_hand;
    for (const StalePath& stale : software.stale_paths) {
        if (!is_from_rocm_module(software, stale)) by_hand[stale.variable].push_back(stale.path);
    }
    FixLines lines;
    for (const auto& [variable, paths] : by_hand) {
        if (variable == "ROCM_PATH" && replacement != nullptr) continue;
        lines.push_back(is_list_variable(variable) ? drop_line(software, variable, paths)
                                                   : "unset " + shell_word(variable));
    }
    if (replacement != nullptr) {
        for (const std::string& line : select_rocm_lines(software, *replacement)) {
            if (!has(lines, line)) lines.push_back(line);
        }
    } else if (rocm_module_is_stale(software)) {
        lines.push_back("module unload " + shell_word(loaded->full_name()));
    }
    return lines;
}

}  // namespace stepcheck
