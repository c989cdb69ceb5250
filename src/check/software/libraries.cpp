// Whether the loader can start the program named by --app.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/shell_fix.h"
#include "derive/software.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

constexpr std::size_t most_libraries_named = 8;

/// The verdict where a node has no libraries to judge.
std::optional<Verdict> without_linkage(const Run& run, const Software& software) {
    if (!software.app || (is_login_side(software) && run.classes.size() > 1)) return NotApplicable{};
    if (!software.app->linkage) return NotChecked{software.app->linkage.error()};
    return std::nullopt;
}

/// The module that brings a missing ROCm library: that of an installation seen to have it, or for HIP, whose soname
/// is ROCm's major version, the newest of that version.
const Module* module_bringing(const Software& software, const std::string& name) {
    const SpareLibrary* const spare = spare_for(*software.app, name);
    const Module* found = nullptr;
    for (const Module& module : software.rocm_modules) {
        const Version version = module.release();
        const auto has_spare = [&](const RocmInstall& install) {
            return install.library_directory == spare->directory && install.version() == version;
        };
        if (spare != nullptr ? any(software.installs, has_spare) : name == hip_soname(hip_abi(version)))
            found = &module;
    }
    const Module* const loaded = software.module("rocm");
    return found != nullptr && loaded != nullptr && loaded->version == found->version ? nullptr : found;
}

FixLines supplying_lines(const Software& software, const std::vector<const Library*>& missing) {
    const Module* module = nullptr;
    for (const Library* library : missing) {
        if (module == nullptr && is_rocm_library(library->name)) module = module_bringing(software, library->name);
    }
    FixLines lines;
    if (module != nullptr) lines.push_back(load_rocm_line(software, *module));
    for (const Library* library : missing) {
        const SpareLibrary* const spare = spare_for(*software.app, library->name);
        if (spare == nullptr || (module != nullptr && is_rocm_library(library->name))) continue;
        const std::string line = prepend_line("LD_LIBRARY_PATH", spare->directory);
        if (!has(lines, line)) lines.push_back(line);
    }
    return lines;
}

void add_search_evidence(Finding& finding, const Library& library) {
    if (library.searched.empty()) return;
    finding.evidence.push_back(strfmt("the search for {} went through:", library.name));
    for (const SearchPlace& place : library.searched) {
        finding.evidence.push_back(
            strfmt("  {} ({}{})", place.path, place.source, place.exists ? "" : ", does not exist"));
    }
}

std::string advice_without_fix(const NodeClass& node, const Library& library) {
    const auto is_gone = [](const SearchPlace& place) {
        return !place.exists && is_files_own(place.source) && place.path.starts_with("/opt/");
    };
    for (const StalePath& stale : node.software.stale_paths) {
        if (stale.variable == "LD_LIBRARY_PATH")
            return strfmt("it may be part of {}, which this host lacks. If not, load its module", stale.root);
    }
    if (any(library.searched, is_gone))
        return "it was built against software that is no longer here, so build it again";
    const bool may_be_login_node = node.software.shell && node.hardware.gpus.empty();
    return std::string("load the modules that it was built with, or build it again") +
           (may_be_login_node ? ". If only the compute nodes have the library, try doctor --compute" : "");
}

Finding missing_libraries_finding(const NodeClass& node, std::vector<const Library*> missing) {
    const Software& software = node.software;
    Finding finding;
    const bool is_fatal = any(missing, [](const Library* library) { return !library->is_optional; });
    finding.severity = is_fatal ? Severity::error : Severity::warning;
    const std::string more = missing.size() > 1 ? strfmt(" and {} more", missing.size() - 1) : "";
    finding.summary = strfmt("{} cannot load {}{}", software.app->path, missing.front()->name, more);
    finding.fix = fix_text(supplying_lines(software, missing));
    if (any(missing, [](const Library* library) { return is_rocm_library(library->name); }) &&
        software.module("rocm") == nullptr && !software.rocm_modules.empty()) {
        finding.evidence.emplace_back("no rocm module is loaded");
    }
    missing.resize(std::min(missing.size(), most_libraries_named));
    for (const Library* library : missing) {
        const std::string state = library->problem.empty() ? "was not found" : "cannot be used: " + library->problem;
        finding.evidence.push_back(strfmt("{}, which {} needs, {}", library->name, library->needed_by, state));
    }
    add_search_evidence(finding, *missing.front());
    if (finding.fix.empty()) finding.evidence.push_back(advice_without_fix(node, *missing.front()));
    return finding;
}

Verdict library_missing(const Run& run, const NodeClass& node) {
    const Software& software = node.software;
    if (const std::optional<Verdict> verdict = without_linkage(run, software)) return *verdict;
    const std::vector<const Library*> missing = missing_libraries(software);
    if (missing.empty()) return Passed{};
    if (software.app->linkage->has_own_loader)
        return NotChecked{{software.app->path + " has a loader of its own, whose search path is not known"}};

    const std::vector<const Library*> lost = libraries_lost_with_rocm(software, login_node_of(run));
    std::map<Ids, std::vector<const Library*>> by_causes;
    for (const Library* library : missing) {
        Ids causes;
        if (has(lost, library)) causes = {"rocm-version-mismatch", "rocm-path-missing"};
        if (is_gtl(library->needed_by) && is_rocm_library(library->name)) causes.emplace_back("gtl-rocm-mismatch");
        by_causes[causes].push_back(library);
    }
    return mapped(by_causes, [&](const auto& group) {
        Finding finding = missing_libraries_finding(node, group.second);
        finding.possible_causes = group.first;
        return finding;
    });
}

Finding missing_versions_finding(const App& app, const std::vector<MissingVersion>& versions_missed) {
    std::map<std::string, std::vector<MissingVersion>> by_library;
    for (const MissingVersion& missing : versions_missed) by_library[missing.library].push_back(missing);

    Finding finding{.severity = Severity::error};
    const MissingVersion& first = versions_missed.front();
    finding.summary =
        strfmt("{} needs {}, and the {} that would load is too old", first.needed_by, first.version, first.library);
    FixLines lines;
    for (const Library& library : app.linkage->libraries) {
        if (!by_library.contains(library.name)) continue;
        const auto versions =
            mapped(by_library[library.name], [](const MissingVersion& missing) { return missing.version; });
        finding.evidence.push_back(
            strfmt("{}, found by {}, lacks {}", library.path, library.found_by, join(sorted_set(versions), ", ")));
        // A preload wins over every search path and moves no other library. The C library must match the loader.
        const SpareLibrary* const spare = spare_for(app, library.name);
        if (spare != nullptr && !versions.front().starts_with("GLIBC_"))
            lines.push_back(prepend_line("LD_PRELOAD", spare->directory + "/" + spare->name));
    }
    if (lines.empty())
        finding.evidence.emplace_back("load the modules that it was built with, or build it on this system");
    finding.fix = fix_text(lines);
    return finding;
}

Verdict symbol_version_missing(const Run& run, const NodeClass& node) {
    if (const std::optional<Verdict> verdict = without_linkage(run, node.software)) return *verdict;
    const App& app = *node.software.app;
    std::map<Ids, std::vector<MissingVersion>> by_causes;
    for (const MissingVersion& missing : app.linkage->missing_versions) {
        const bool is_within_rocm = is_rocm_library(missing.library) || is_rocm_library(missing.needed_by);
        by_causes[is_within_rocm ? Ids{"rocm-mixed"} : Ids{}].push_back(missing);
    }
    if (by_causes.empty()) return Passed{};
    return mapped(by_causes, [&](const auto& group) {
        Finding finding = missing_versions_finding(app, group.second);
        finding.possible_causes = group.first;
        return finding;
    });
}

}  // namespace

std::vector<Check> libraries_checks() {
    return {
        {.id = "library-missing",
         .of_node = library_missing,
         .explained_by = {"rocm-version-mismatch", "rocm-path-missing", "gtl-rocm-mismatch"}},
        {.id = "symbol-version-missing", .of_node = symbol_version_missing, .explained_by = {"rocm-mixed"}},
    };
}

}  // namespace stepcheck
