#include "report/json/parts.h"

#include "derive/software.h"
#include "model/mpi_kinds.h"

namespace stepcheck {
namespace {

/// Each record's keys, in the order of its members.
struct ReportKeys {
    static auto of(const Step&) {
        return "launcher id size nodes host_list whole_job made_own_allocation slurm variables planned_launch run "
               "job_variables";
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
    static auto of(const Gtl&) { return "path hip_major finds_hip"; }
};

Json shown(const auto& value) { return encode<ReportKeys>(value); }

Json shell_json(const NodeClass& node) {
    Json json{{"side", to_string(node.software.side)},
              {"blocked_module", blocked_amd_module(node)},
              {"unlisted_modules", node.module_files.unlisted_directory},
              {"stale_module_cache", node.module_files.stale_cache},
              {"iommu_translates", node.kernel.iommu_translates == true}};
    json.update(shown(node.toolchain));
    json.update(shown(node.scheduler));
    return json;
}

}  // namespace

Json finding_json(const Finding& finding) {
    const auto consequences = mapped(finding.consequences, [](const Consequence& one) {
        return Json{{"id", one.id}, {"severity", to_string(one.severity)}, {"summary", one.summary}};
    });
    return {{"id", finding.id},           {"severity", to_string(finding.severity)},
            {"ranks", finding.ranks},     {"hosts", finding.hosts},
            {"summary", finding.summary}, {"evidence", finding.evidence},
            {"fix", finding.fix},         {"consequences", consequences}};
}

Json record_json(const Step& step) { return shown(step); }
Json record_json(const Fact<GpuRuntime>& runtime) { return shown(runtime); }
Json record_json(const Allocation& allocation) { return shown(allocation); }
Json record_json(const Hardware& hardware) { return shown(hardware); }

Json software_json(const Run& run, const NodeClass& node) {
    const Fact<RocmRelease>& runtime = node.rocm.runtime;
    const auto is_newer = [&](const auto& first) { return runtime && runtime->version < first.second; };
    Json json{{"is_probed", node.software.rocm.has_value()},
              {"variables", shown(node.variables)},
              {"first_rocm", shown(filtered(node.rocm.first_releases, is_newer))},
              {"modules", shown(node.modules)},
              {"rocm_modules", shown(node.rocm_modules)},
              {"cray_mpi_library", node.module_files.cray_mpi_library},
              {"bad_locales", shown(or_empty(node.software.bad_locales))},
              {"job_elsewhere", run.step.job_elsewhere},
              {"mpi", shown(node.mpi)}};
    for (const Json& section : {shown(node.kernel), shown(node.rocm), shown(node.frameworks)}) json.update(section);
    if (node.app) json["app"] = shown(*node.app);
    if (node.software.toolchain) json["shell"] = shell_json(node);
    if (const std::optional<DriverWindow>& window = node.kernel.driver_window; window && runtime)
        json["driver_window"]["covers_this_rocm"] = window->covers(runtime->version);
    json["mpi"]["fitting_release"] = fitting_cray_mpich(node.mpi);
    json["mpi"]["switches"] =
        shown(node.variables.only(flattened<std::string>({gpu_support_switches, gpu_transport_variables})));
    return json;
}

}  // namespace stepcheck
