#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/app.h"
#include "model/mpi_facts.h"
#include "model/shell.h"

namespace stepcheck {

/// What is installed and selected on a node. It holds nothing that names the host or a rank, so that equal nodes fold.
struct Software {
    Environment variables;  ///< An allow-list of the environment.
    Fact<std::string> driver = not_probed();
    Fact<RocmRelease> rocm = not_probed();  ///< The one whose HIP runtime would load.
    std::optional<App> app;

    bool is_probed = false;                ///< False where the probe did not answer, and all below is empty.
    std::string hip_library;               ///< The file behind `rocm`, also where its release is unknown.
    std::vector<RocmInstall> installs;     ///< Those under /opt and those that the environment leads to.
    std::optional<RocmRelease> host_rocm;  ///< What /opt/rocm leads to, or else the only ROCm under /opt.
    std::string rocm_path_prefix;          ///< The installation that ROCM_PATH leads to.
    std::vector<StalePath> stale_paths;
    std::vector<RocmPart> rocm_parts;  ///< Of the program, or without one, of the HIP runtime.
    std::optional<DriverWindow> driver_window;
    std::map<std::string, Version> first_rocm;  ///< GPUs that are newer than `rocm`, with the release for each.
    std::optional<bool> gpu_sramecc;

    std::vector<Module> modules;  ///< In load order.
    std::vector<Module>
        rocm_modules;  ///< Those on MODULEPATH, oldest first. In a step, the node that reports reads them for all.
    std::string cray_mpi_library;  ///< The real path of what the loader finds for the cray-mpich module's library.
    std::vector<BadLocale> bad_locales;
    std::optional<LockedMemory> locked_memory;  ///< Only in a job on a node with verbs devices.
    std::optional<RcclNetwork> rccl;            ///< Only where there is a sign that RCCL is used.
    std::vector<SharedCache> shared_caches;
    std::string job_elsewhere;  ///< The Slurm job that this process belongs to, if it is on none of its nodes.
    std::optional<Shell> shell;
    MpiSetup mpi;

    /// The loaded module of that name, or null.
    const Module* module(std::string_view name) const {
        for (const Module& loaded : modules) {
            if (loaded.name == name) return &loaded;
        }
        return nullptr;
    }
    STEPCHECK_RECORD(Software, variables, driver, rocm, app, is_probed, hip_library, installs, host_rocm,
                     rocm_path_prefix, stale_paths, rocm_parts, driver_window, first_rocm, gpu_sramecc, modules,
                     rocm_modules, cray_mpi_library, bad_locales, locked_memory, rccl, shared_caches, job_elsewhere,
                     shell, mpi)
};

}  // namespace stepcheck
