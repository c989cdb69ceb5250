#include "probe/software/software.h"

#include "base/format.h"
#include "os/files.h"
#include "probe/node/kfd.h"
#include "probe/process/shell_job.h"
#include "probe/software/app.h"
#include "probe/software/frameworks.h"
#include "probe/software/loader/resolver.h"
#include "probe/software/locales.h"
#include "probe/software/modules.h"
#include "probe/software/mpi_setup.h"
#include "probe/software/rocm_choices.h"
#include "probe/software/variables.h"

namespace stepcheck {
namespace {

Fact<std::string> read_driver_version() {
    if (!path_exists("/sys/module/amdgpu")) return unknown("the amdgpu driver is not loaded");
    if (Fact<std::string> version = read_value("/sys/module/amdgpu/version")) return version;
    return unknown("the amdgpu driver states no version");
}

/// The file that the GPU worker ends up with, where no program says which.
std::string default_hip_library(const Environment& environment) {
    for (const std::string& candidate : hip_candidates(environment, std::nullopt)) {
        std::string path = contains(candidate, "/") ? candidate : find_library({candidate}, environment).path;
        if (path_exists(path)) return path;
    }
    return "";
}

void add_runtime(Software& software, const Environment& environment, RocmFinder& finder) {
    const bool app_has_hip = software.app && !software.app->hip_library.empty();
    const std::string hip = app_has_hip ? software.app->hip_library : default_hip_library(environment);
    if (hip.empty()) {
        software.rocm = unknown("no HIP runtime was found");
        return;
    }
    software.hip_library = hip;
    software.rocm = unknown(strfmt("nothing near {} says which ROCm it is", hip));
    if (const std::optional<RocmRelease> release = finder.release_of(hip)) software.rocm = *release;
    if (software.app && software.app->is_known) {
        software.rocm_parts = finder.parts_of(*software.app->linkage);
    } else if (const Fact<Linkage> runtime = resolve_libraries(hip, environment)) {
        software.rocm_parts = finder.parts_of(*runtime);
    }
}

/// A site may keep the name of a removed release alive, as a modulefile for the current one.
void mark_substitution(Module& module, const Environment& environment, const RocmInstall& selected) {
    const std::optional<Version> real = selected.version();
    if (module.name != "rocm" || !real || module.release() == Version{} || same_series(module.release(), *real)) return;
    if (modulefile_mentions(environment, module, to_string(*real))) module.stands_for = real;
}

void add_rocm(Software& software, const Environment& environment, const RocmTables& tables, RocmFinder& finder) {
    software.host_rocm = finder.survey_opt();
    if (const RocmInstall* install = finder.at(environment.text("ROCM_PATH"))) {
        software.rocm_path_prefix = install->prefix;
        for (Module& module : software.modules) mark_substitution(module, environment, *install);
    }
    software.stale_paths = find_stale_paths(environment);
    add_runtime(software, environment, finder);
    if (!software.rocm) return;
    if (software.driver) software.driver_window = tables.window(*software.driver, software.rocm->version);
    for (const auto& [gfx, first] : tables.first_release) {
        if (software.rocm->version < first) software.first_rocm[gfx] = first;
    }
}

/// The ROCm release of the program's RCCL, or else the one in use.
std::optional<Version> rccl_release(const Software& software, RocmFinder& finder) {
    if (software.app && !software.app->rccl_library.empty()) {
        if (const std::optional<RocmRelease> own = finder.release_of(software.app->rccl_library)) return own->version;
    }
    return software.rocm ? std::optional(software.rocm->version) : std::nullopt;
}

std::optional<bool> read_sramecc() {
    for (const KfdGpu& gpu : read_kfd_gpus()) {
        if (gpu.readable) return gpu.has_sramecc;
    }
    return std::nullopt;
}

void add_app_details(Software& software, const Environment& environment) {
    App& app = *software.app;
    app.device_code = find_device_code(*app.linkage, software.installs);
    app.spares = find_spares(environment, *app.linkage, software.installs);
    if (!app.device_code.empty()) software.gpu_sramecc = read_sramecc();
}

/// The installation whose tools the user would expect: that of ROCM_PATH, the module, the runtime or the host.
const RocmInstall* expected_install(const Software& software, RocmFinder& finder) {
    if (!software.rocm_path_prefix.empty()) return finder.at(software.rocm_path_prefix);
    const RocmInstall* const runtime = software.rocm ? finder.at(software.rocm->prefix) : nullptr;
    const bool is_whole =
        runtime != nullptr && runtime->layout != RocmLayout::distribution && runtime->layout != RocmLayout::wheel;
    return is_whole || !software.host_rocm ? runtime : finder.at(software.host_rocm->prefix);
}

Shell probe_shell(const Software& software, const Environment& environment, RocmFinder& finder) {
    Shell shell;
    // These are listed among the installations even where nothing selects them.
    finder.at("/usr");
    finder.at(environment.text("CONDA_PREFIX"));
    for (const std::string& directory : environment.list("LD_LIBRARY_PATH")) {
        if (path_exists(directory + "/libhsa-runtime64.so.1")) finder.of_file(directory + "/libhsa-runtime64.so.1");
    }
    const RocmInstall* const install = expected_install(software, finder);
    shell.tools = find_rocm_tools(environment, install);
    shell.choices = find_rocm_choices(environment, software.modules, shell.tools, finder);
    shell.opencl = find_opencl_vendors(environment, finder);
    if (install != nullptr) {
        shell.opencl_library = opencl_library_of(*install);
        shell.rocm_llvm = llvm_major_of(*install);
    }

    shell.job = read_shell_job(environment);
    shell.slurm_variables = slurm_inputs(environment, shell.job);
    if (const Module* rocm = software.module("rocm"); rocm != nullptr && software.module("amd") == nullptr) {
        shell.blocked_module = amd_module_blocked_by(environment, *rocm);
    }
    shell.unlisted_modules = unlisted_easybuild_modules(environment);
    shell.stale_module_cache = stale_lmod_cache(environment);
    shell.iommu_translates = iommu_translates_gpu();
    return shell;
}

}  // namespace

std::optional<App> probe_app(const Environment& environment, const std::optional<std::string>& path) {
    if (!path) return std::nullopt;
    return inspect_app(environment, *path);
}

std::vector<std::string> hip_candidates(const Environment& environment, const std::optional<App>& app) {
    if (app && may_load(environment, *app, app->hip_library)) return {app->hip_library};
    std::vector<std::string> candidates;
    const auto add_directory = [&](const std::string& directory) {
        for (const std::string& soname : hip_sonames) candidates.push_back(strfmt("{}/{}", directory, soname));
    };
    for (const std::string& directory : environment.list("LD_LIBRARY_PATH")) add_directory(directory);
    if (const auto prefix = environment.get("ROCM_PATH")) add_directory(*prefix + "/lib");
    append(candidates, hip_sonames);
    add_directory("/opt/rocm/lib");
    add_directory("/opt/rocm/core/lib");
    return candidates;
}

Software probe_software(const Environment& environment, const std::optional<App>& app, Depth depth) {
    const RocmTables tables = RocmTables::load(environment);
    RocmFinder finder(tables);
    Software software;
    software.is_probed = true;
    software.variables = allowed_variables(environment);
    software.driver = read_driver_version();
    software.app = app;
    software.modules = loaded_modules(environment);
    add_rocm(software, environment, tables, finder);
    if (depth == Depth::doctor) software.shell = probe_shell(software, environment, finder);
    software.installs = finder.seen();

    if (app && app->linkage) add_app_details(software, environment);
    if (depth == Depth::doctor) software.rocm_modules = available_modules(environment, "rocm");
    if (depth == Depth::doctor && !app) software.cray_mpi_library = default_cray_mpi(environment);
    software.job_elsewhere = job_elsewhere(environment);
    software.mpi = probe_mpi_setup(environment, software);
    software.bad_locales = find_bad_locales(environment);
    software.locked_memory = read_locked_memory(environment);
    software.rccl = read_rccl_network(environment, app, rccl_release(software, finder));
    software.shared_caches = find_shared_caches(environment, app);
    return software;
}

}  // namespace stepcheck
