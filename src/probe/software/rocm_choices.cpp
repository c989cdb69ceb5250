#include "probe/software/rocm_choices.h"

#include <unistd.h>

#include <cerrno>

#include "probe/software/loader/resolver.h"

namespace stepcheck {
namespace {

/// "rocm", "rocm-6.3.1" and "rocm_5.7", but not "rocm-examples".
bool names_rocm(const std::string& component) {
    const std::string name = to_lower(component);
    return name == "rocm" ||
           ((name.starts_with("rocm-") || name.starts_with("rocm_")) && Version::parse(name.substr(5)));
}

/// The start of `path` up to the directory that names a ROCm, with its version if that is the next one.
std::optional<std::string> rocm_root_in(const std::string& path) {
    std::vector<std::string> components = split(path, '/');
    auto last = std::find_if(components.begin(), components.end(), names_rocm);
    if (last == components.end()) return std::nullopt;
    if (last + 1 != components.end() && Version::parse(*(last + 1))) ++last;
    components.erase(last + 1, components.end());
    return join(components, "/");
}

/// A directory that we may not enter could still be there.
bool is_absent(const Target& target, const std::string& path) {
    return !target.exists(path) && (errno == ENOENT || errno == ENOTDIR);
}

RocmTool locate_tool(const Target& target, const RocmInstall* home, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        if (const std::string path = target.find_on_path(name); !path.empty()) return {names.front(), path, ""};
    }
    if (home == nullptr) return {names.front(), "", ""};
    return {names.front(), "", target.find_file({home->prefix + "/bin", home->prefix + "/hip/bin"}, names, true)};
}

RocmChoice choice_of(ChosenBy by, const std::string& what, const RocmInstall* install, bool is_default) {
    if (install == nullptr) return {by, what, "", std::nullopt, is_default};
    return {by, what, install->prefix, install->version(), is_default};
}

OpenClVendor inspect_vendor_file(const Target& target, const std::string& file, RocmFinder& finder) {
    OpenClVendor vendor;
    vendor.file = file;
    const std::string text = target.value(file).value_or("");
    vendor.library = trim(text.substr(0, text.find('\n')));
    if (!base_name(vendor.library).starts_with("libamdocl")) return {};
    vendor.path = first_to_open({vendor.library}, target);
    if (!vendor.path.empty()) vendor.release = finder.release_of(vendor.path);
    return vendor;
}

std::vector<RocmTool> find_rocm_tools(const Target& target, const RocmInstall* home) {
    // Each by its best-known name, and then by those of its successors.
    const std::vector<std::vector<std::string>> tools{{"hipcc"},       {"rocminfo"}, {"rocprof", "rocprofv3"},
                                                      {"hipify-perl"}, {"rocgdb"},   {"rocm-smi", "amd-smi"}};
    return mapped(tools, [&](const auto& names) { return locate_tool(target, home, names); });
}

std::vector<RocmChoice> find_rocm_choices(const Target& target, const std::vector<Module>& modules,
                                          const std::vector<RocmTool>& tools, RocmFinder& finder) {
    std::vector<RocmChoice> choices;
    for (const Module& module : modules) {
        if (module.name != "rocm") continue;
        RocmChoice& choice = choices.emplace_back(choice_of(ChosenBy::module, module.full_name(), nullptr, false));
        if (module.release() != Version{}) choice.version = module.release();
    }
    for (const ChosenBy variable : {ChosenBy::rocm_path, ChosenBy::hip_path}) {
        const std::string path = target.variables.text(to_string(variable));
        if (!path.empty()) choices.push_back(choice_of(variable, path, finder.at(path), false));
    }
    std::vector<std::string> programs = mapped(tools, [](const RocmTool& tool) { return tool.path; });
    programs.push_back(target.find_on_path("amd-smi"));
    for (const std::string& program : programs) {
        const RocmInstall* const install = program.empty() ? nullptr : finder.of_file(program);
        const auto same = [&](const RocmChoice& other) {
            return other.by == ChosenBy::path && other.prefix == install->prefix;
        };
        if (install == nullptr || any(choices, same)) continue;
        choices.push_back(choice_of(ChosenBy::path, program, install,
                                    program.starts_with("/usr/bin/") || program.starts_with("/bin/")));
    }
    if (const Library hip = find_library(hip_sonames, target); hip.found()) {
        choices.push_back(
            choice_of(ChosenBy::loader, hip.path, finder.of_file(hip.path), hip.found_by != FoundBy::library_path));
    }
    return choices;
}

std::vector<OpenClVendor> find_opencl_vendors(const Target& target, RocmFinder& finder) {
    const std::string place = target.variables.get("OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors");
    std::vector<std::string> files = mapped(target.list(place), [&](const auto& name) { return place + "/" + name; });
    files.push_back(place);  // ocl-icd also takes one file.
    std::vector<OpenClVendor> vendors;
    for (const std::string& file : files) {
        if (!file.ends_with(".icd")) continue;
        OpenClVendor vendor = inspect_vendor_file(target, file, finder);
        if (!vendor.file.empty()) vendors.push_back(std::move(vendor));
    }
    return vendors;
}

std::optional<int> llvm_major_of(const Target& target, const RocmInstall& install) {
    for (const std::string& name : target.list(install.prefix + "/llvm/lib/clang")) {
        if (const Fact<Version> version = Version::parse(name)) return version->major;
    }
    return std::nullopt;
}

}  // namespace

std::vector<StalePath> find_stale_paths(const Target& target) {
    std::vector<StalePath> stale;
    for (const char* const variable : {"ROCM_PATH", "HIP_PATH", "ROCM_HOME", "HSA_PATH", "HIP_CLANG_PATH"}) {
        const std::string path = target.variables.text(variable);
        if (path.empty() || !is_absent(target, path)) continue;
        const std::string root = rocm_root_in(path).value_or(path);
        // HIP_PATH=$ROCM_PATH/hip stops hipcc from ROCm 6 on. Little still reads the other subdirectories' variables.
        const bool is_read = variable == std::string_view("ROCM_PATH") || variable == std::string_view("HIP_PATH");
        if (is_read || is_absent(target, root))
            stale.push_back({variable, path, is_absent(target, root) ? root : path});
    }
    // Modules add lib64 and the like whether or not a release has them, so in a list only a whole missing ROCm counts.
    for (const char* const variable : {"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
        for (const std::string& path : target.variables.list(variable)) {
            std::optional<std::string> root = rocm_root_in(path);
            for (const StalePath& known : stale) {
                if (!root && path.starts_with(known.root + "/")) root = known.root;
            }
            if (root && is_absent(target, *root)) stale.push_back({variable, path, *root});
        }
    }
    return stale;
}

Toolchain probe_toolchain(const Target& target, const std::vector<Module>& modules, const RocmInstall* home,
                          RocmFinder& finder) {
    // These are listed among the installations even where nothing selects them.
    finder.at("/usr");
    finder.at(target.variables.text("CONDA_PREFIX"));
    for (const std::string& directory : target.variables.list("LD_LIBRARY_PATH")) {
        if (target.exists(directory + "/libhsa-runtime64.so.1")) finder.of_file(directory + "/libhsa-runtime64.so.1");
    }
    const std::vector<RocmTool> tools = find_rocm_tools(target, home);
    Toolchain toolchain{find_rocm_choices(target, modules, tools, finder), tools, find_opencl_vendors(target, finder)};
    if (home == nullptr) return toolchain;
    toolchain.opencl_library =
        target.find_file({home->library_directory, home->prefix + "/opencl/lib"}, {"libamdocl64.so"});
    toolchain.llvm = llvm_major_of(target, *home);
    return toolchain;
}

}  // namespace stepcheck
