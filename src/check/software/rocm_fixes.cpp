#include "check/software/rocm_fixes.h"

#include "derive/software.h"

namespace stepcheck {

Fix removing(const NodeClass& node, const std::string& variable, const std::vector<std::string>& entries) {
    if (all(node.variables.list(variable), [&](const std::string& entry) { return has(entries, entry); }))
        return {{Verb::unset, variable}};
    return mapped(sorted_set(entries), [&](const std::string& entry) { return Action{Verb::remove, variable, entry}; });
}

const Module* rocm_module_for(const NodeClass& node, const Version& release) {
    const auto is_exact = [&](const Module& module) { return module.release() == release; };
    const auto names_series = [&](const Module& module) {
        return split(module.version, '.').size() == 2 && same_series(module.release(), release);
    };
    const Module* const exact = find_where(node.rocm_modules, is_exact);
    return exact != nullptr ? exact : find_where(node.rocm_modules, names_series);
}

Action loading_rocm(const NodeClass& node, const Module& module) {
    const Module* const loaded = node.module("rocm");
    if (loaded == nullptr) return {Verb::load, module.full_name()};
    return {Verb::swap, loaded->full_name(), module.full_name()};
}

Fix selecting_rocm(const NodeClass& node, const RocmInstall& install) {
    const Module* const loaded = node.module("rocm");
    const Module* const module = install.version() ? rocm_module_for(node, *install.version()) : nullptr;
    const bool is_loaded = loaded != nullptr && loaded->release() == install.version();
    if (module != nullptr && !is_loaded) return {loading_rocm(node, *module)};
    // Loading it again takes back what has been set over it, but for the loader's path, which not every site's sets.
    const bool runs_it = node.rocm.runtime && node.rocm.runtime->prefix == install.prefix;
    if (module != nullptr && runs_it && !node.variables.has("HIP_PATH"))
        return {{Verb::unload, loaded->full_name()}, {Verb::load, loaded->full_name()}};
    Fix fix;
    if (loaded != nullptr && !is_loaded) fix.push_back({Verb::unload, loaded->full_name()});
    const std::string prefix = install.opt_path.empty() ? install.prefix : install.opt_path;
    fix.push_back({Verb::set, "ROCM_PATH", prefix});
    if (node.variables.has("HIP_PATH")) fix.push_back({Verb::unset, "HIP_PATH"});
    fix.push_back({Verb::prepend, "PATH", prefix + "/bin"});
    fix.push_back({Verb::prepend, "LD_LIBRARY_PATH", replace_all(install.library_directory, install.prefix, prefix)});
    return fix;
}

Fix replacing_stale_paths(const NodeClass& node, const std::optional<RocmInstall>& replacement) {
    std::map<std::string, std::vector<std::string>> by_hand;
    for (const StalePath& stale : node.rocm.stale_paths) {
        if (!is_from_rocm_module(node, stale)) by_hand[stale.variable].push_back(stale.path);
    }
    if (replacement) by_hand.erase("ROCM_PATH");
    Fix fix;
    for (const auto& [variable, paths] : by_hand)
        append(fix, is_list_variable(variable) ? removing(node, variable, paths) : unsetting({variable}));
    if (replacement) append(fix, selecting_rocm(node, *replacement));
    if (!replacement && rocm_module_is_stale(node)) fix.push_back({Verb::unload, node.module("rocm")->full_name()});
    return fix;
}

}  // namespace stepcheck
