#pragma once

#include "base/json_codec.h"
#include "check/check.h"
#include "model/activity.h"

namespace stepcheck {

// The parts that JSON reports are made of. Their keys are written out, so no name in C++ is a name in a report.

/// Each record's keys, in the order of its members.
struct ReportKeys {
    static auto of(const Step&) {
        return "launcher id size nodes host_list whole_job made_own_allocation slurm variables planned_launch run "
               "job_variables device";
    }
    static auto of(const GpuRuntime&) { return "api version path"; }
    static auto of(const Allocation&) { return "cpuset job_cpus job_cpu_count step_cpu_count gpu_count"; }
    static auto of(const Hardware&) { return "board cpu_model cores l3_groups numa gpus links nics driverless_gpus"; }
    static auto of(const NumaDomain&) { return "id cpus"; }
    static auto of(const Gpu&) { return "pci partition vendor model gfx uuid package render_minor nearest_cpus"; }
    static auto of(const GpuLink&) { return "from to megabytes_per_second"; }
    static auto of(const Nic&) { return "name pci nearest_cpus"; }
    static auto of(const App&) {
        return "path is_python is_known hip_library mpi_library gtl_library rccl_library linkage python device_code "
               "spares";
    }
    static auto of(const PythonEnvironment&) { return "interpreter packages torch_build script_names"; }
    static auto of(const PythonPackage&) { return "version directory"; }
    static auto of(const DeviceCode&) { return "file is_vendors bundles"; }
    static auto of(const BundleGroup&) { return "targets count"; }
    static auto of(const SpareLibrary&) { return "name directory"; }
    static auto of(const Linkage&) { return "libraries missing_versions is_static has_own_loader"; }
    static auto of(const Library&) {
        return "name path real_path found_by needed_by needed is_optional problem searched";
    }
    static auto of(const SearchPlace&) { return "path source exists"; }
    static auto of(const MissingVersion&) { return "version library needed_by"; }
    static auto of(const Kernel&) { return "driver driver_window gpu_sramecc locked_memory"; }
    static auto of(const DriverWindow&) { return "release listed"; }
    static auto of(const LockedMemory&) { return "soft hard"; }
    static auto of(const Rocm&) {
        return "rocm hip_library installs host_rocm rocm_path_prefix stale_paths rocm_parts";
    }
    static auto of(const RocmRelease&) { return "version prefix"; }
    static auto of(const RocmInstall&) { return "prefix layout claims hip_library library_directory opt_path"; }
    static auto of(const VersionClaim&) { return "source version"; }
    static auto of(const StalePath&) { return "variable path root"; }
    static auto of(const RocmPart&) { return "name path found_by release"; }
    static auto of(const Toolchain&) { return "choices tools opencl opencl_library rocm_llvm"; }
    static auto of(const RocmChoice&) { return "by what prefix version is_default"; }
    static auto of(const RocmTool&) { return "name path off_path"; }
    static auto of(const OpenClVendor&) { return "file library path release"; }
    static auto of(const Module&) { return "name version stands_for"; }
    static auto of(const BadLocale&) { return "variable value categories replacement"; }
    static auto of(const Frameworks&) { return "rccl shared_caches"; }
    static auto of(const RcclNetwork&) { return "has_slingshot interfaces plugin plugin_lacks sought other_plugin"; }
    static auto of(const SharedCache&) { return "library variable path file_system in_use"; }
    static auto of(const Scheduler&) { return "job slurm_variables"; }
    static auto of(const ShellJob&) { return "id nodes on_its_nodes is_running"; }
    static auto of(const MpiSetup&) {
        return "chosen_by library worker_loads_it is_optional launcher pmi gpu_libraries ucx ucx_modules gtl "
               "gtl_is_preloaded spare_gtl hip_major";
    }
    static auto of(const Watch&) { return "is_spawned job exit_status silent_hosts"; }
    static auto of(const GpuUse&) { return "has_runtime own stray held"; }
    static auto of(const GpuFigures&) { return "gcd load_percent used_mib total_mib watts loads"; }
    static auto of(const RankFigures&) {
        return "process workers busy_threads busy_cpus cpu_percent workers_percent wait_percent wait_percent_ever "
               "disk_percent gpu_mib";
    }
    static auto of(const Gtl&) { return "path hip_major finds_hip"; }
};

Json shown(const auto& value) { return encode<ReportKeys>(value); }

Json finding_json(const Finding& finding);
Json software_json(const Run& run, const NodeClass& node);

}  // namespace stepcheck
