#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "model/rocm.h"

namespace stepcheck {

struct Module {
    std::string name;
    std::string version;
    std::optional<Version> stands_for{};  ///< Set where a rocm module selects another release than it is named after.

    std::string full_name() const { return version.empty() ? name : name + "/" + version; }
    /// The release that it gives. Zero if its version is no number.
    Version release() const { return stands_for.value_or(Version::parse(version).value_or(Version{})); }
    STEPCHECK_RECORD(Module, name, version, stands_for)
};

/// A locale setting that is in effect and names a locale which the host lacks.
struct BadLocale {
    std::string variable;
    std::string value;
    std::vector<std::string> categories;
    std::string replacement;  ///< One that the host has. Empty where unsetting the variable is enough.
    STEPCHECK_RECORD(BadLocale, variable, value, categories, replacement)
};

/// A directory of compiled kernels on a network file system.
struct SharedCache {
    std::string library;  ///< "MIOpen" or "Triton".
    std::string variable;
    std::string path;
    std::string file_system;
    bool in_use = false;  ///< The variable is set or the directory exists.
    STEPCHECK_RECORD(SharedCache, library, variable, path, file_system, in_use)
};

/// What RCCL would find for talking to other nodes.
struct RcclNetwork {
    bool has_slingshot = false;
    std::vector<std::string> interfaces;  ///< Without the loopback.
    std::string plugin;                   ///< Its path, or empty.
    std::vector<std::string> plugin_lacks;
    std::string sought = "librccl-net.so";  ///< Without a plugin: the first name that RCCL tries.
    std::string other_plugin{};             ///< Without a plugin: one that is there under another name.
    STEPCHECK_RECORD(RcclNetwork, has_slingshot, interfaces, plugin, plugin_lacks, sought, other_plugin)
};

/// The limit on locked memory in KiB, where -1 is none.
struct LockedMemory {
    long long soft = -1;
    long long hard = -1;
    STEPCHECK_RECORD(LockedMemory, soft, hard)
};

/// The Slurm job whose variables a shell carries, or the Flux allocation that it is in.
struct ShellJob {
    std::string id;
    int nodes = 1;
    bool on_its_nodes = true;
    Fact<bool> is_running = not_probed();  ///< Asked only from outside its nodes.
    STEPCHECK_RECORD(ShellJob, id, nodes, on_its_nodes, is_running)
};

/// What only `doctor` takes the time to learn.
struct Shell {
    std::string side;  ///< "login" or "compute" under --compute.
    std::vector<RocmChoice> choices;
    std::vector<RocmTool> tools;
    std::vector<OpenClVendor> opencl;
    std::string opencl_library;    ///< That of the selected ROCm, if it has one.
    std::optional<int> rocm_llvm;  ///< The major version of the selected ROCm's compiler.
    std::optional<ShellJob> job;
    Environment slurm_variables;     ///< Those that steer the next srun or sbatch.
    std::string blocked_module;      ///< An amd module that refuses to load beside rocm.
    std::string unlisted_modules;    ///< A directory of the user's EasyBuild modules that is not on MODULEPATH.
    std::string stale_module_cache;  ///< An Lmod cache that is older than one of the user's modulefiles.
    bool iommu_translates = false;
    STEPCHECK_RECORD(Shell, side, choices, tools, opencl, opencl_library, rocm_llvm, job, slurm_variables,
                     blocked_module, unlisted_modules, stale_module_cache, iommu_translates)
};

}  // namespace stepcheck
