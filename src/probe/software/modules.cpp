#include "probe/software/modules.h"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "base/format.h"
#include "probe/software/loader/resolver.h"

namespace stepcheck {
namespace {

Module module_named(const std::string& full_name) {
    const std::size_t slash = full_name.find('/');
    return {full_name.substr(0, slash), slash == std::string::npos ? "" : full_name.substr(slash + 1)};
}

struct Modulefile {
    Module module;
    std::string path;
    Version order;
};

std::vector<Modulefile> modulefiles_of(const Target& target, const std::string& name) {
    std::vector<Modulefile> files;
    for (const std::string& directory : target.variables.list("MODULEPATH")) {
        for (const std::string& file : target.list(directory + "/" + name)) {
            const std::string version = file.ends_with(".lua") ? file.substr(0, file.size() - 4) : file;
            const Fact<Version> order = Version::parse(version);
            if (order) files.push_back({{name, version}, strfmt("{}/{}/{}", directory, name, file), *order});
        }
    }
    sort_by(files, [](const auto& one) { return one.order; });
    return files;
}

/// `conflict("rocm")` in Lua, `conflict rocm` in Tcl.
bool declares_rocm_conflict(const Target& target, const std::string& path) {
    return any(split(target.read(path).value_or(""), '\n'), [](const std::string& line) {
        const std::vector<std::string> words = split_at_any(line, " \t\r(),\"'{}");
        return !words.empty() && words.front() == "conflict" && has(words, "rocm");
    });
}

std::time_t modified_at(const Target& target, const std::string& path) {
    struct stat status {};
    return ::stat(target.outside(path).c_str(), &status) == 0 ? status.st_mtime : 0;
}

/// NAME/VERSION files in the directories of MODULEPATH that belong to this user.
std::vector<std::string> own_modulefiles(const Target& target) {
    constexpr std::size_t enough = 2000;
    std::vector<std::string> files;
    for (const std::string& directory : target.variables.list("MODULEPATH")) {
        if (struct stat status{};
            ::stat(target.outside(directory).c_str(), &status) != 0 || status.st_uid != ::getuid())
            continue;
        for (const std::string& name : target.list(directory)) {
            for (const std::string& version : target.list(directory + "/" + name)) {
                if (!version.starts_with('.')) files.push_back(strfmt("{}/{}/{}", directory, name, version));
            }
            if (files.size() > enough) return files;
        }
    }
    return files;
}

bool cache_misses_a_module(const Target& target, const std::string& cache) {
    constexpr int one_day = 86400;
    const std::time_t written = modified_at(target, cache);
    if (std::time(nullptr) - written > target.variables.number("LMOD_ANCIENT_TIME").value_or(one_day)) return false;
    std::vector<std::string> newer = own_modulefiles(target);
    std::erase_if(newer, [&](const std::string& file) { return modified_at(target, file) <= written; });
    if (newer.empty()) return false;
    const Fact<std::string> text = target.read(cache, 64 * mebibyte);
    // Lmod scans a directory that its cache does not cover, so only a gap in a covered one does harm.
    return text && any(newer, [&](const std::string& file) {
               return contains(*text, directory_name(directory_name(file))) && !contains(*text, file);
           });
}

bool modulefile_mentions(const Target& target, const Module& module, const std::string& text) {
    return any(target.variables.list("_LMFILES_"), [&](const std::string& path) {
        return contains(path, "/" + module.full_name()) && contains(target.read(path).value_or(""), text);
    });
}

/// The module directory under LUMI's EBU_USER_PREFIX, if a software stack is loaded that has not put it on MODULEPATH.
std::string unlisted_easybuild_modules(const Target& target) {
    const auto is_stack = [](const std::string& module) { return module.starts_with("LUMI/"); };
    const std::string prefix = target.variables.text("EBU_USER_PREFIX");
    if (prefix.empty() || !any(target.variables.list("LOADEDMODULES"), is_stack)) return "";
    const Fact<std::string> modules = target.real_path(prefix + "/modules");
    const auto is_inside = [&](const std::string& entry) {
        return target.real_path(entry).value_or(entry).starts_with(*modules);
    };
    return modules && !any(target.variables.list("MODULEPATH"), is_inside) ? *modules : "";
}

/// The user's Lmod cache, if Lmod still trusts it and it lacks a newer modulefile of the user's own.
std::string stale_lmod_cache(const Target& target) {
    if (!target.variables.has("LMOD_CMD")) return "";
    // Older releases of Lmod use the second place.
    for (const char* const place : {"/.cache/lmod", "/.lmod.d/.cache"}) {
        std::string directory = target.variables.text("HOME") + place;
        for (const std::string& name : target.list(directory)) {
            if (!name.starts_with("spiderT") || !name.ends_with(".lua")) continue;
            if (cache_misses_a_module(target, directory + "/" + name)) return directory;
        }
    }
    return "";
}

std::string default_cray_mpi(const Target& target) {
    const std::string directory = target.variables.text("CRAY_MPICH_DIR");
    if (directory.empty()) return "";
    for (const std::string& name : target.list(directory + "/lib")) {
        if (name.starts_with("libmpi_") && name.ends_with(".so.12")) return find_library({name}, target).real_path;
    }
    return "";
}

}  // namespace

std::vector<Module> loaded_modules(const Target& target, const RocmInstall* selected) {
    std::vector<Module> modules = mapped(target.variables.list("LOADEDMODULES"), module_named);
    const std::optional<Version> real = selected != nullptr ? selected->version() : std::nullopt;
    // A site may keep the name of a removed release alive, as a modulefile for the current one.
    for (Module& module : modules) {
        if (module.name != "rocm" || !real || module.release() == Version{} || same_series(module.release(), *real))
            continue;
        if (modulefile_mentions(target, module, to_string(*real))) module.stands_for = real;
    }
    return modules;
}

std::vector<Module> available_modules(const Target& target, const std::string& name) {
    return mapped(modulefiles_of(target, name), [](const Modulefile& file) { return file.module; });
}

ModuleFiles probe_module_files(const Target& target, bool has_program) {
    const auto amd_modules = mapped(modulefiles_of(target, "amd"), [&](const Modulefile& file) {
        return Module{"amd", file.module.version, std::nullopt, declares_rocm_conflict(target, file.path)};
    });
    return {amd_modules, has_program ? "" : default_cray_mpi(target), unlisted_easybuild_modules(target),
            stale_lmod_cache(target)};
}

}  // namespace stepcheck
