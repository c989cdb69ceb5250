#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/app.h"
#include "model/modules.h"
#include "model/mpi_facts.h"

namespace stepcheck {

/// The limit on locked memory in KiB, where -1 is none.
struct LockedMemory {
    long long soft = -1;
    long long hard = -1;
    STEPCHECK_RECORD(LockedMemory, soft, hard)
};

struct Kernel {
    Fact<std::string> driver = not_probed();
    std::optional<DriverWindow> driver_window;
    std::optional<bool> gpu_sramecc;
    std::optional<LockedMemory> locked_memory;  ///< Only in a job on a node with verbs devices.
    std::optional<bool> iommu_translates;       ///< Only for a shell.
    STEPCHECK_RECORD(Kernel, driver, driver_window, gpu_sramecc, locked_memory, iommu_translates)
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

/// Each is looked at only where the job shows a sign of using it.
struct Frameworks {
    std::optional<RcclNetwork> rccl;
    std::vector<SharedCache> shared_caches;
    STEPCHECK_RECORD(Frameworks, rccl, shared_caches)
};

/// The Slurm job whose variables a shell carries, or the Flux allocation that it is in.
struct ShellJob {
    std::string id;
    int nodes = 1;
    bool on_its_nodes = true;
    Fact<bool> is_running = not_probed();  ///< Asked only from outside its nodes.
    STEPCHECK_RECORD(ShellJob, id, nodes, on_its_nodes, is_running)
};

struct Scheduler {
    std::optional<ShellJob> job;
    Environment variables;  ///< Those that steer the next srun or sbatch.
    STEPCHECK_RECORD(Scheduler, job, variables)
};

/// The Apptainer or Singularity image in which the software was found.
struct Image {
    std::string path;
    std::string runner = "singularity";
    bool lacks_devices = false;       ///< The node has AMD's device files, and the image does not.
    std::string unbound_directory{};  ///< Under --image: the working directory, if the image does not have it.
    std::string bind_variable{};      ///< Under --image: the variable from which the runner takes its binds.
    STEPCHECK_RECORD(Image, path, runner, lacks_devices, unbound_directory, bind_variable)
};

/// A host's part in `doctor --compute`.
enum class Side { none, login, compute };
constexpr auto spellings(Side) { return std::array{"", "login", "compute"}; }

/// What is installed and selected on a node, in sections that are each known or not. It holds no verdict, and nothing
/// that names the host or a rank, so that equal nodes fold.
struct Software {
    Side side = Side::none;
    std::optional<App> app{};                    ///< Where one was named. Its `linkage` says whether it could be read.
    Fact<Environment> variables = not_probed();  ///< Those that probe/variables.h allows.
    Fact<Kernel> kernel = not_probed();
    Fact<Rocm> rocm = not_probed();
    Fact<std::vector<Module>> modules = not_probed();  ///< In load order.
    Fact<std::vector<BadLocale>> bad_locales = not_probed();
    Fact<Frameworks> frameworks = not_probed();
    Fact<MpiSetup> mpi = not_probed();
    /// Those on MODULEPATH, oldest first. In a step, the node that reports reads them for all.
    Fact<std::vector<Module>> rocm_modules = not_probed();
    Fact<Toolchain> toolchain = not_probed();  ///< These three are read only for a shell.
    Fact<ModuleFiles> module_files = not_probed();
    Fact<Scheduler> scheduler = not_probed();
    std::optional<Image> image{};
    STEPCHECK_RECORD(Software, side, app, variables, kernel, rocm, modules, bad_locales, frameworks, mpi, rocm_modules,
                     toolchain, module_files, scheduler, image)
};

}  // namespace stepcheck
