#include "derive/software.h"

#include "base/format.h"
#include "model/library_kinds.h"

namespace stepcheck {

std::string variable_of(const Software& software, const std::string& name) { return software.variables.text(name); }

bool is_login_side(const Software& software) { return software.shell && software.shell->side == "login"; }

const NodeClass* login_node_of(const Run& run) {
    const auto node = std::find_if(run.classes.begin(), run.classes.end(),
                                   [](const NodeClass& n) { return is_login_side(n.software); });
    return node == run.classes.end() ? nullptr : &*node;
}

bool is_in_job(const Run& run, const Software& software) {
    if (!software.shell) return run.step.launcher != Launcher::none;
    return !is_login_side(software) && software.shell->job && software.shell->job->on_its_nodes;
}

const RocmInstall* install_at(const Software& software, const std::string& prefix) {
    for (const RocmInstall& install : software.installs) {
        if (install.prefix == prefix) return &install;
    }
    return nullptr;
}

std::vector<const RocmInstall*> installs_under_opt(const Software& software) {
    std::vector<const RocmInstall*> installs;
    for (const RocmInstall& install : software.installs) {
        if (!install.opt_path.empty() && install.version()) installs.push_back(&install);
    }
    std::stable_sort(installs.begin(), installs.end(),
                     [](auto left, auto right) { return *left->version() < *right->version(); });
    return installs;
}

std::string release_text(const RocmRelease& release) { return strfmt("ROCm {} ({})", release.version, release.prefix); }

bool has_stale(const Software& software, std::string_view variable) {
    return any(software.stale_paths, [&](const StalePath& stale) { return stale.variable == variable; });
}

bool is_from_rocm_module(const Software& software, const StalePath& stale) {
    const Module* const loaded = software.module("rocm");
    return loaded != nullptr && !loaded->version.empty() && contains(stale.root, loaded->version);
}

bool rocm_module_is_stale(const Software& software) {
    return any(software.stale_paths, [&](const StalePath& stale) { return is_from_rocm_module(software, stale); });
}

std::vector<const Library*> missing_libraries(const Software& software) {
    std::vector<const Library*> missing;
    if (!software.app || !software.app->linkage) return missing;
    for (const Library& library : software.app->linkage->libraries) {
        if (!library.found() && library.found_by != FoundBy::preload) missing.push_back(&library);
    }
    return missing;
}

std::vector<const Library*> libraries_left_on_login(const Software& software, const NodeClass* login) {
    if (login == nullptr || !login->software.app || !login->software.app->linkage) return {};
    std::vector<std::string> names;
    for (const RocmInstall* theirs : installs_under_opt(login->software)) {
        const auto is_same = [&](const RocmInstall* ours) {
            return ours->opt_path == theirs->opt_path && ours->version() == theirs->version();
        };
        if (any(installs_under_opt(software), is_same)) continue;
        for (const Library& library : login->software.app->linkage->libraries) {
            if (library.real_path.starts_with(theirs->prefix + "/")) names.push_back(library.name);
        }
    }
    std::vector<const Library*> left = missing_libraries(software);
    std::erase_if(left, [&](const Library* library) { return !has(names, library->name); });
    return left;
}

std::vector<const Library*> libraries_lost_with_rocm(const Software& software, const NodeClass* login) {
    const std::vector<const Library*> left = libraries_left_on_login(software, login);
    const bool searches_missing_rocm = has_stale(software, "LD_LIBRARY_PATH");
    std::vector<const Library*> lost = missing_libraries(software);
    std::erase_if(lost, [&](const Library* library) {
        return !has(left, library) && !(searches_missing_rocm && is_rocm_library(library->name));
    });
    return lost;
}

const SpareLibrary* spare_for(const App& app, const std::string& name) {
    const auto spare =
        std::find_if(app.spares.begin(), app.spares.end(), [&](const SpareLibrary& s) { return s.name == name; });
    return spare == app.spares.end() ? nullptr : &*spare;
}

}  // namespace stepcheck
