#include "derive/software.h"

#include "model/library_kinds.h"

namespace stepcheck {

bool is_in_job(const Run& run, const NodeClass& node) {
    if (!run.is_shell()) return run.step.launcher != Launcher::none;
    return node.software.side != Side::login && node.scheduler.job && node.scheduler.job->on_its_nodes;
}

bool is_from_rocm_module(const NodeClass& node, const StalePath& stale) {
    const Module* const loaded = node.module("rocm");
    return loaded != nullptr && !loaded->version.empty() && contains(stale.root, loaded->version);
}

bool rocm_module_is_stale(const NodeClass& node) {
    return any(node.rocm.stale_paths, [&](const StalePath& stale) { return is_from_rocm_module(node, stale); });
}

std::string blocked_amd_module(const NodeClass& node) {
    const Module* const rocm = node.module("rocm");
    const std::vector<Module>& versions = node.module_files.amd_modules;
    if (rocm == nullptr || node.module("amd") != nullptr || versions.empty()) return "";
    const Module* const same = find_by(versions, &Module::version, rocm->version);
    const Module& amd = same != nullptr ? *same : versions.back();
    return amd.conflicts_with_rocm ? amd.full_name() : "";
}

std::string fitting_cray_mpich(const MpiSetup& setup) {
    Module newest;
    for (const auto& [version, needed] : setup.releases) {
        const Module module{"cray-mpich", version};
        if (needed == setup.hip_major && module.release() > newest.release()) newest = module;
    }
    return newest.version;
}

std::vector<Library> missing_libraries(const NodeClass& node) {
    if (!node.app) return {};
    return filtered(or_empty(node.app->linkage).libraries,
                    [](const Library& library) { return !library.found() && library.found_by != FoundBy::preload; });
}

std::vector<Library> libraries_left_on_login(const NodeClass& node, const NodeClass* login) {
    if (login == nullptr || !login->app) return {};
    std::vector<std::string> names;
    for (const RocmInstall& theirs : login->rocm.under_opt()) {
        const auto is_same = [&](const RocmInstall& ours) {
            return ours.opt_path == theirs.opt_path && ours.version() == theirs.version();
        };
        if (any(node.rocm.installs, is_same)) continue;
        for (const Library& library : or_empty(login->app->linkage).libraries) {
            if (library.real_path.starts_with(theirs.prefix + "/")) names.push_back(library.name);
        }
    }
    return filtered(missing_libraries(node), [&](const Library& library) { return has(names, library.name); });
}

std::vector<Library> libraries_lost_with_rocm(const NodeClass& node, const NodeClass* login) {
    const std::vector<Library> left = libraries_left_on_login(node, login);
    return filtered(missing_libraries(node), [&](const Library& library) {
        return has(left, library) || (node.rocm.has_stale("LD_LIBRARY_PATH") && is_rocm_library(library.name));
    });
}

const SpareLibrary* spare_for(const App& app, const std::string& name) {
    return find_by(app.spares, &SpareLibrary::name, name);
}

const PythonEnvironment* python_of(const NodeClass& node) {
    return node.app && node.app->python ? &*node.app->python : nullptr;
}

std::optional<Version> python_package(const NodeClass& node, const std::string& name) {
    const PythonEnvironment* const python = python_of(node);
    if (python == nullptr || !python->packages.contains(name)) return std::nullopt;
    return Version::parse(python->packages.at(name).version).value_or(Version{});
}

}  // namespace stepcheck
