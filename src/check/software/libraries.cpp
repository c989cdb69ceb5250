// Whether the loader can start the program named by --app.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/software/rocm_fixes.h"
#include "derive/software.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

constexpr std::size_t most_libraries_named = 8;

/// The module that brings a missing ROCm library: that of an installation seen to have it, or for HIP, whose soname
/// is ROCm's major version, the newest of that version.
const Module* module_bringing(const NodeClass& node, const std::string& name) {
    const SpareLibrary* const spare = spare_for(*node.app, name);
    const Module* found = nullptr;
    for (const Module& module : node.rocm_modules) {
        const Version version = module.release();
        const auto has_spare = [&](const RocmInstall& install) {
            return install.library_directory == spare->directory && install.version() == version;
        };
        if (spare != nullptr ? any(node.rocm.installs, has_spare) : name == hip_soname(hip_abi(version)))
            found = &module;
    }
    const Module* const loaded = node.module("rocm");
    return found != nullptr && loaded != nullptr && loaded->version == found->version ? nullptr : found;
}

Fix supplying(const NodeClass& node, const std::vector<Library>& missing) {
    const Module* module = nullptr;
    for (const Library& library : missing) {
        if (module == nullptr && is_rocm_library(library.name)) module = module_bringing(node, library.name);
    }
    Fix fix;
    if (module != nullptr) fix.push_back(loading_rocm(node, *module));
    for (const Library& library : missing) {
        const SpareLibrary* const spare = spare_for(*node.app, library.name);
        if (spare == nullptr || (module != nullptr && is_rocm_library(library.name))) continue;
        fix.push_back({Verb::prepend, "LD_LIBRARY_PATH", spare->directory});
    }
    return fix;
}

void add_search_evidence(Finding& finding, const Library& library) {
    if (library.searched.empty()) return;
    finding.evidence.push_back(strfmt("the search for {} went through:", library.name));
    for (const SearchPlace& place : library.searched) {
        finding.evidence.push_back(
            strfmt("  {} ({}{})", place.path, place.source, place.exists ? "" : ", does not exist"));
    }
}

std::string advice_without_fix(const Run& run, const NodeClass& node, const Library& library) {
    const auto is_gone = [](const SearchPlace& place) {
        return !place.exists && is_files_own(place.source) && place.path.starts_with("/opt/");
    };
    if (const StalePath* const stale = find_by(node.rocm.stale_paths, &StalePath::variable, "LD_LIBRARY_PATH"))
        return strfmt("it may be part of {}, which this host lacks. If not, load its module", stale->root);
    if (any(library.searched, is_gone))
        return "it was built against software that is no longer here, so build it again";
    const bool may_be_login_node = run.is_shell() && node.hardware.gpus.empty();
    return std::string("load the modules that it was built with, or build it again") +
           (may_be_login_node ? ". If only the compute nodes have the library, try doctor --compute" : "");
}

Finding missing_libraries_finding(const Run& run, const NodeClass& node, std::vector<Library> missing) {
    Finding finding;
    const bool is_fatal = any(missing, [](const Library& library) { return !library.is_optional; });
    finding.severity = is_fatal ? Severity::error : Severity::warning;
    const std::string more = missing.size() > 1 ? strfmt(" and {} more", missing.size() - 1) : "";
    finding.summary = strfmt("{} cannot load {}{}", node.app->path, missing.front().name, more);
    finding.actions = supplying(node, missing);
    if (any(missing, [](const Library& library) { return is_rocm_library(library.name); }) &&
        node.module("rocm") == nullptr && !node.rocm_modules.empty()) {
        finding.evidence.emplace_back("no rocm module is loaded");
    }
    for (const Library& library : missing) finding.libraries.push_back(library.name);
    missing.resize(std::min(missing.size(), most_libraries_named));
    for (const Library& library : missing) {
        const std::string state = library.problem.empty() ? "was not found" : "cannot be used: " + library.problem;
        finding.evidence.push_back(strfmt("{}, which {} needs, {}", library.name, library.needed_by, state));
    }
    add_search_evidence(finding, missing.front());
    if (finding.actions.empty()) finding.evidence.push_back(advice_without_fix(run, node, missing.front()));
    return finding;
}

Verdict library_missing(const Run& run, const NodeClass& node) {
    const std::vector<Library> missing = missing_libraries(node);
    if (missing.empty()) return Passed{};
    if (node.app->linkage->has_own_loader)
        return NotChecked{node.app->path + " has a loader of its own, whose search path is not known"};

    const std::vector<Library> lost = libraries_lost_with_rocm(node, run.login());
    std::map<Ids, std::vector<Library>> by_causes;
    for (const Library& library : missing) {
        Ids causes;
        if (has(lost, library)) causes = {"rocm-version-mismatch", "rocm-path-missing"};
        if (is_gtl(library.needed_by) && is_rocm_library(library.name)) causes.emplace_back("gtl-rocm-mismatch");
        by_causes[causes].push_back(library);
    }
    return mapped(by_causes, [&](const auto& group) {
        Finding finding = missing_libraries_finding(run, node, group.second);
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
    for (const Library& library : app.linkage->libraries) {
        if (!by_library.contains(library.name)) continue;
        const auto versions =
            mapped(by_library[library.name], [](const MissingVersion& missing) { return missing.version; });
        finding.evidence.push_back(
            strfmt("{}, found by {}, lacks {}", library.path, library.found_by, join(sorted_set(versions), ", ")));
        // A preload wins over every search path and moves no other library. The C library must match the loader.
        const SpareLibrary* const spare = spare_for(app, library.name);
        if (spare != nullptr && !versions.front().starts_with("GLIBC_"))
            finding.actions.push_back({Verb::prepend, "LD_PRELOAD", spare->directory + "/" + spare->name});
    }
    if (finding.actions.empty())
        finding.evidence.emplace_back("load the modules that it was built with, or build it on this system");
    return finding;
}

Verdict symbol_version_missing(const Run& /*run*/, const NodeClass& node) {
    const App& app = *node.app;
    std::map<Ids, std::vector<MissingVersion>> by_causes;
    for (const MissingVersion& missing : app.linkage->missing_versions) {
        const bool is_within_rocm = is_rocm_library(missing.library) || is_rocm_library(missing.needed_by);
        by_causes[is_within_rocm ? Ids{"rocm-mixed"} : Ids{}].push_back(missing);
    }
    return mapped(by_causes, [&](const auto& group) {
        Finding finding = missing_versions_finding(app, group.second);
        finding.possible_causes = group.first;
        return finding;
    });
}

}  // namespace

std::vector<Check> libraries_checks() {
    using enum Need;
    return {
        {"library-missing",
         library_missing,
         {program, running, linkage},
         {"rocm-version-mismatch", "rocm-path-missing", "gtl-rocm-mismatch"}},
        {"symbol-version-missing", symbol_version_missing, {program, running, linkage}, {"rocm-mixed"}},
    };
}

}  // namespace stepcheck
