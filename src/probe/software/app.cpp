#include "probe/software/app.h"

#include "base/error.h"
#include "base/format.h"
#include "model/library_kinds.h"
#include "model/mpi_kinds.h"
#include "probe/software/loader/offload.h"
#include "probe/software/python.h"

namespace stepcheck {
namespace {

std::string locate_app(const Target& target, const std::string& path) {
    if (target.exists(path)) return path;
    std::string found = contains(path, "/") || path.empty() ? "" : target.find_on_path(path);
    if (found.empty()) throw InputError(strfmt("--app {}: no such file", path));
    return found;
}

/// The Python that a script's first line asks for, or that a .py file without such a line would be given to.
std::optional<std::string> python_of_script(const Target& target, const std::string& path, const std::string& start) {
    std::vector<std::string> words;
    if (start.starts_with("#!")) {
        words = split_at_any(start.substr(2, start.find('\n') - 2), " \t\r");
    } else if (path.ends_with(".py")) {
        words = {"python3", "python"};
    }
    for (const std::string& word : words) {
        const std::string found = contains(word, "/") ? word : target.find_on_path(word);
        if (is_python_name(found)) return found;
    }
    return std::nullopt;
}

/// An interpreter that is no ELF file, such as a wrapper into a container, leaves the extensions to be judged alone.
Fact<Linkage> resolve_python(const Target& target, const std::string& interpreter, LoadOptions options) {
    Fact<Linkage> linkage = resolve_libraries(interpreter, target, options);
    if (linkage || options.plugins.empty()) return linkage;
    return resolve_libraries(options.plugins.front().path, target, options);
}

void adopt_python(App& app, const Target& target, const std::string& interpreter) {
    app.is_python = true;
    app.python = inspect_python(target, interpreter);
    const LoadOptions options = python_extensions(target, *app.python);
    app.linkage = resolve_python(target, interpreter, options);
    // Python can load anything later. Only with these extensions in view is it known whether it has an MPI.
    const bool mpi_is_open = app.python->packages.contains("mpi4py") &&
                             !any(options.plugins, [](const Plugin& plugin) { return plugin.is_optional; });
    app.is_known = app.linkage && !options.plugins.empty() && !mpi_is_open;
}

void adopt_file(App& app, const Target& target, const std::string& path) {
    const Fact<BinaryFile> file = BinaryFile::open(target.outside(path));
    if (!file) throw InputError(strfmt("--app {}: {}", app.path, file.error().reason));
    if (is_python_name(path)) return adopt_python(app, target, path);

    const std::string start = file->read(0, 512);
    if (const auto python = python_of_script(target, path, start)) {
        adopt_python(app, target, *python);
        app.python->script_names = packages_named_in(file->read(0, mebibyte), *app.python);
        return;
    }
    if (start.starts_with("#!")) {
        app.linkage = unknown(strfmt("{} is a script: give --app the program that it starts", app.path));
        return;
    }
    app.linkage = resolve_libraries(path, target);
    if (!app.linkage) throw InputError("--app " + app.linkage.error().reason);
    app.is_known = !app.linkage->is_static;
}

bool lies_under(const Target& target, const std::string& real_file, const std::string& directory) {
    const Fact<std::string> real = target.real_path(directory);
    return real && real_file.starts_with(*real + "/");
}

bool uses_gpu_runtime(const Library& library) {
    return any(library.needed, is_hip) || any(library.needed, is_llvm_offload);
}

bool defines_versions(const Target& target, const std::string& path, const std::vector<std::string>& versions) {
    const Fact<BinaryFile> file = BinaryFile::open(target.outside(path));
    if (!file || kind_of(*file) != FileKind::native) return false;
    const Fact<DynamicInfo> info = read_dynamic_info(*file);
    return info && all(versions, [&](const std::string& version) { return has(info->defined_versions, version); });
}

std::vector<std::string> spare_directories(const Target& target, const Linkage& linkage,
                                           const std::vector<RocmInstall>& installs) {
    std::vector<std::string> directories;
    const auto add_prefix = [&](const char* variable) {
        if (const auto prefix = target.variables.get(variable)) directories.push_back(*prefix + "/lib");
    };
    add_prefix("ROCM_PATH");
    append(directories, target.variables.list("CRAY_LD_LIBRARY_PATH"));
    const auto by_prefix = mapped(installs, [](const RocmInstall& install) { return install.library_directory; });
    directories.insert(directories.end(), by_prefix.rbegin(), by_prefix.rend());
    add_prefix("CONDA_PREFIX");
    const std::string home = directory_name(linkage.libraries.front().real_path);
    append(directories, {home, home + "/lib", directory_name(home) + "/lib", directory_name(home) + "/lib64"});
    append(directories, target.variables.list("LD_LIBRARY_PATH"));
    append(directories, SystemLoader::of(target).default_directories);
    return directories;
}

}  // namespace

App inspect_app(const Target& target, const std::string& path) {
    App app;
    app.path = path;
    const std::string found = locate_app(target, path);
    if (!target.is_directory(found)) {
        adopt_file(app, target, found);
    } else if (const std::optional<std::string> python = python_in(target, found)) {
        adopt_python(app, target, *python);
    } else {
        throw InputError(strfmt("--app {}: is a directory, and no Python environment", path));
    }
    if (app.linkage) name_key_libraries(app);
    return app;
}

void name_key_libraries(App& app) {
    for (const Library& library : app.linkage->libraries) {
        const auto offer = [&](std::string& slot, bool matches) {
            if (matches && slot.empty()) slot = library.path;
        };
        offer(app.hip_library, is_hip(library.name));
        offer(app.mpi_library, mpi_file_kind(library.name) != MpiFile::none);
        offer(app.gtl_library, is_gtl(library.name));
        offer(app.rccl_library, is_rccl(library.name));
    }
}

bool may_load(const Target& target, const App& app, const std::string& path) {
    const Library* const library = find_by(or_empty(app.linkage).libraries, &Library::path, path);
    if (library == nullptr || !library->found()) return false;
    if (app.is_images_own || library->found_by == FoundBy::preload || library->found_by == FoundBy::cache) return true;

    std::vector<std::string> trusted = target.variables.list("LD_LIBRARY_PATH");
    const std::string directory = target.real_path(directory_name(path)).value_or("");
    if (any(trusted, [&](const std::string& entry) { return target.real_path(entry) == directory; })) return true;
    trusted = SystemLoader::of(target).default_directories;
    for (const char* const variable : {"ROCM_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
        if (const auto prefix = target.variables.get(variable)) trusted.push_back(*prefix);
    }
    const auto is_trusted = [&](const std::string& real) {
        return real.starts_with("/opt/rocm") || real.starts_with("/opt/cray/") ||
               any(trusted, [&](const std::string& prefix) { return lies_under(target, real, prefix); });
    };
    // Through a link in the program's directory, a trusted library would take its own dependencies from there.
    return is_trusted(library->real_path) && is_trusted(directory + "/");
}

std::vector<DeviceCode> find_device_code(const Target& target, const Linkage& linkage,
                                         const std::vector<RocmInstall>& installs) {
    std::vector<DeviceCode> found;
    for (const Library& library : linkage.libraries) {
        if (!library.found() || (!uses_gpu_runtime(library) && library.found_by != FoundBy::program)) continue;
        DeviceCode code{library.name, false, read_device_code(target.outside(library.path))};
        if (code.bundles ? code.bundles->empty() : !uses_gpu_runtime(library)) continue;
        const auto holds_it = [&](const RocmInstall& install) {
            return library.real_path.starts_with(install.library_directory + "/");
        };
        code.is_vendors =
            library.found_by != FoundBy::program && !contains(library.name, "libtorch") && any(installs, holds_it);
        found.push_back(std::move(code));
    }
    return found;
}

std::vector<SpareLibrary> find_spares(const Target& target, const Linkage& linkage,
                                      const std::vector<RocmInstall>& installs) {
    constexpr std::size_t most_wanted = 64;
    std::map<std::string, std::vector<std::string>> wanted;
    for (const Library& library : linkage.libraries) {
        if (!library.found() && !contains(library.name, "/") && wanted.size() < most_wanted) wanted[library.name];
    }
    for (const MissingVersion& missing : linkage.missing_versions) wanted[missing.library].push_back(missing.version);
    if (wanted.empty()) return {};

    const std::vector<std::string> directories = spare_directories(target, linkage, installs);
    std::vector<SpareLibrary> spares;
    for (const auto& entry : wanted) {
        const auto directory = std::find_if(directories.begin(), directories.end(), [&](const std::string& candidate) {
            return defines_versions(target, candidate + "/" + entry.first, entry.second);
        });
        if (directory != directories.end()) spares.push_back({entry.first, *directory});
    }
    return spares;
}

}  // namespace stepcheck
