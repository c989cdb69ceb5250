#include "probe/software/python.h"

namespace stepcheck {
namespace {

/// The value in a line "NAME = VALUE" or "NAME: TYPE = 'VALUE'", as pyvenv.cfg and torch's version.py have them.
std::string assigned_value(const std::string& text, std::string_view name) {
    for (const std::string& line : split(text, '\n')) {
        const std::size_t equals = line.find('=');
        if (equals == std::string::npos || trim(line.substr(0, line.find_first_of(":="))) != name) continue;
        std::string value(trim(line.substr(equals + 1)));
        std::erase_if(value, [](char c) { return c == '\'' || c == '"'; });
        return value;
    }
    return "";
}

/// Such as "python3.11". The interpreter's real name says it, or else the environment's only directory of that kind.
std::string versioned_python_name(const Target& target, const std::string& interpreter, const std::string& prefix) {
    std::string name = base_name(target.real_path(interpreter).value_or(interpreter));
    if (name.starts_with("python3.") && target.is_directory(prefix + "/lib/" + name)) return name;
    for (const std::string& entry : target.list(prefix + "/lib")) {
        if (entry.starts_with("python3.")) name = entry;
    }
    return name;
}

std::vector<std::string> site_directories_under(const std::string& prefix, const std::string& python) {
    return {prefix + "/local/lib/" + python + "/dist-packages", prefix + "/lib/" + python + "/site-packages",
            prefix + "/lib64/" + python + "/site-packages", prefix + "/lib/python3/dist-packages"};
}

/// sys.path as the site module builds it, without the standard library and .pth files.
std::vector<std::string> python_search_path(const Target& target, const std::string& interpreter) {
    std::string prefix = directory_name(target.real_path(directory_name(interpreter)).value_or("/usr/bin"));
    const Fact<std::string> venv = target.read(prefix + "/pyvenv.cfg");
    if (const Fact<std::string> real = target.real_path(interpreter);
        !venv && real && !target.exists(prefix + "/lib")) {
        prefix = directory_name(directory_name(*real));
    }
    const std::string python = versioned_python_name(target, interpreter, prefix);

    std::vector<std::string> path = target.variables.list("PYTHONPATH");
    if (venv) append(path, site_directories_under(prefix, python));
    if (venv && to_lower(assigned_value(*venv, "include-system-site-packages")) != "true") return path;
    if (target.variables.text("PYTHONNOUSERSITE").empty()) {
        const std::string base =
            target.variables.get("PYTHONUSERBASE").value_or(target.variables.text("HOME") + "/.local");
        path.push_back(base + "/lib/" + python + "/site-packages");
    }
    append(path, site_directories_under(venv ? directory_name(assigned_value(*venv, "home")) : prefix, python));
    return path;
}

std::string version_in_listing(const std::vector<std::string>& names, const std::string& package) {
    constexpr std::string_view ending = ".dist-info";
    for (const std::string& name : names) {
        if (!name.starts_with(package + "-") || !name.ends_with(ending)) continue;
        return name.substr(package.size() + 1, name.size() - package.size() - 1 - ending.size());
    }
    return "";
}

void inspect_torch(const Target& target, PythonEnvironment& python) {
    PythonPackage& torch = python.packages.at("torch");
    const std::string directory = torch.directory + "/torch";
    const std::string text = target.read(directory + "/version.py").value_or("");
    const auto built_for = [&](const char* api, const char* library) {
        const std::string value = assigned_value(text, api);
        return (!value.empty() && value != "None") || target.exists(directory + library);
    };
    if (const std::string version = assigned_value(text, "__version__"); !version.empty()) torch.version = version;
    if (built_for("hip", "/lib/libtorch_hip.so")) {
        python.torch_build = TorchBuild::rocm;
    } else if (built_for("cuda", "/lib/libtorch_cuda.so")) {
        python.torch_build = TorchBuild::cuda;
    } else if (!text.empty()) {
        python.torch_build = TorchBuild::cpu;
    }
}

void add_torch_libraries(const Target& target, LoadOptions& options, const std::string& site) {
    // torch opens the first by hand, to have its dependencies loaded before anything else asks for them.
    for (const char* const name : {"libtorch_global_deps.so", "libtorch_hip.so"}) {
        const std::string path = site + "/torch/lib/" + name;
        if (target.exists(path)) options.plugins.push_back({path});
    }
    for (const std::string& name : target.list(site)) {
        if (!name.starts_with("_rocm_sdk_") || name == "_rocm_sdk_devel") continue;
        for (const char* const directory : {"/lib", "/lib/rocm_sysdeps/lib", "/lib/host-math/lib"}) {
            options.bundled_directories.push_back(site + "/" + name + directory);
        }
    }
}

void add_mpi4py_extension(const Target& target, LoadOptions& options, const std::string& site) {
    std::vector<std::string> names = target.list(site + "/mpi4py");
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("MPI.") || !name.ends_with(".so"); });
    // A wheel with one extension for each MPI chooses among them as it is imported.
    if (names.size() == 1) options.plugins.push_back({site + "/mpi4py/" + names.front(), true});
}

}  // namespace

bool is_python_name(const std::string& path) {
    const std::string name = base_name(path);
    return name.starts_with("python") && name.find_first_not_of("0123456789.", 6) == std::string::npos;
}

std::optional<std::string> python_in(const Target& target, const std::string& directory) {
    const std::string python = target.find_file({directory + "/bin"}, {"python", "python3"});
    if (!python.empty()) return python;
    return target.exists(directory + "/pyvenv.cfg") ? std::optional(directory + "/bin/python") : std::nullopt;
}

PythonEnvironment inspect_python(const Target& target, const std::string& interpreter) {
    PythonEnvironment python;
    python.interpreter = interpreter;
    for (const std::string& directory : python_search_path(target, interpreter)) {
        const std::vector<std::string> names = target.list(directory);
        for (const std::string package : {"torch", "ray", "triton", "amdsmi", "mpi4py", "vllm"}) {
            const std::string version = version_in_listing(names, package);
            if (has(names, package) || !version.empty())
                python.packages.emplace(package, PythonPackage{version, directory});
        }
    }
    if (python.packages.contains("torch")) inspect_torch(target, python);
    return python;
}

std::vector<std::string> packages_named_in(const std::string& script, const PythonEnvironment& python) {
    const std::vector<std::string> words = split_at_any(script, " \t\r\n.,;");
    std::vector<std::string> named;
    for (const auto& [name, package] : python.packages) {
        if (has(words, name)) named.push_back(name);
    }
    return named;
}

LoadOptions python_extensions(const Target& target, const PythonEnvironment& python) {
    LoadOptions options;
    if (python.torch_build == TorchBuild::rocm)
        add_torch_libraries(target, options, python.packages.at("torch").directory);
    if (python.packages.contains("mpi4py"))
        add_mpi4py_extension(target, options, python.packages.at("mpi4py").directory);
    return options;
}

std::string package_version(const Target& target, const std::string& site_directory, const std::string& package) {
    return version_in_listing(target.list(site_directory), package);
}

}  // namespace stepcheck
