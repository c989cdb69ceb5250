#include "probe/software/software.h"

#include "base/format.h"
#include "probe/process/process.h"
#include "probe/process/scheduler.h"
#include "probe/software/app.h"
#include "probe/software/frameworks.h"
#include "probe/software/image.h"
#include "probe/software/kernel.h"
#include "probe/software/loader/resolver.h"
#include "probe/software/locales.h"
#include "probe/software/modules.h"
#include "probe/software/mpi_setup.h"
#include "probe/software/rocm_choices.h"
#include "probe/variables.h"

namespace stepcheck {
namespace {

/// The ROCm whose HIP would load, and its parts.
void add_runtime(Rocm& rocm, const Target& target, const std::optional<App>& app, RocmFinder& finder) {
    rocm.hip_library =
        app && !app->hip_library.empty() ? app->hip_library : first_to_open(hip_candidates(target, app), target);
    rocm.runtime = unknown("no HIP runtime was found");
    if (rocm.hip_library.empty()) return;
    rocm.runtime = unknown(strfmt("nothing near {} says which ROCm it is", rocm.hip_library));
    if (const std::optional<RocmRelease> release = finder.release_of(rocm.hip_library)) rocm.runtime = *release;
    rocm.parts =
        finder.parts_of(or_empty(app && app->is_known ? app->linkage : resolve_libraries(rocm.hip_library, target)));
}

Rocm probe_rocm(const Target& target, const std::optional<App>& app, RocmFinder& finder) {
    Rocm rocm;
    rocm.host_default = finder.survey_opt();
    if (const RocmInstall* install = finder.at(target.variables.text("ROCM_PATH")))
        rocm.rocm_path_prefix = install->prefix;
    rocm.stale_paths = find_stale_paths(target);
    add_runtime(rocm, target, app, finder);
    rocm.installs = finder.seen();
    return rocm;
}

/// The ROCm release of the program's RCCL, or else the runtime's.
std::optional<Version> rccl_release(const Rocm& rocm, const std::optional<App>& app, RocmFinder& finder) {
    if (app && !app->rccl_library.empty()) {
        if (const std::optional<RocmRelease> own = finder.release_of(app->rccl_library)) return own->version;
    }
    return rocm.runtime ? std::optional(rocm.runtime->version) : std::nullopt;
}

/// The installation whose tools the user would expect. A wheel has none.
const RocmInstall* home_of_tools(const Rocm& rocm, const Target& target, RocmFinder& finder) {
    if (!rocm.rocm_path_prefix.empty()) return finder.at(rocm.rocm_path_prefix);
    const RocmInstall* const used = finder.at(rocm.in_use(target.variables).value_or(RocmRelease{}).prefix);
    const bool is_wheel = used != nullptr && used->layout == RocmLayout::wheel;
    return is_wheel && rocm.host_default ? finder.at(rocm.host_default->prefix) : used;
}

}  // namespace

std::vector<std::string> hip_candidates(const Target& target, const std::optional<App>& app) {
    if (app && may_load(target, *app, app->hip_library)) return {app->hip_library};
    std::vector<std::string> candidates;
    const auto add_directory = [&](const std::string& directory) {
        for (const std::string& soname : hip_sonames) candidates.push_back(strfmt("{}/{}", directory, soname));
    };
    for (const std::string& directory : target.variables.list("LD_LIBRARY_PATH")) add_directory(directory);
    if (const auto prefix = target.variables.get("ROCM_PATH")) add_directory(*prefix + "/lib");
    append(candidates, hip_sonames);
    add_directory("/opt/rocm/lib");
    add_directory("/opt/rocm/core/lib");
    return candidates;
}

Software probe_software(const Target& target, const std::optional<App>& app, Origin origin) {
    const RocmTables tables = RocmTables::load(target.variables);
    RocmFinder finder(target, tables);
    Software software;
    software.app = app;
    software.image = image_of(target.variables);
    if (software.image)
        software.image->lacks_devices = target.exists("/sys/class/kfd") && !has_amd_device_files(target);
    software.variables = node_variables(target.variables);
    Kernel& kernel = *(software.kernel = probe_kernel(target, tables));
    Rocm& rocm = *(software.rocm = probe_rocm(target, app, finder));
    rocm.first_releases = tables.first_release;
    software.modules = loaded_modules(target, rocm.install_at(rocm.rocm_path_prefix));
    if (origin == Origin::shell) {
        software.toolchain = probe_toolchain(target, *software.modules, home_of_tools(rocm, target, finder), finder);
        rocm.installs = finder.seen();
        software.rocm_modules = available_modules(target, "rocm");
        software.module_files = probe_module_files(target, app.has_value());
        software.scheduler = read_scheduler(target.variables);
        kernel.iommu_translates = iommu_translates_gpu(target);
    }
    if (app && app->linkage && origin != Origin::observed) {
        software.app->device_code = find_device_code(target, *app->linkage, rocm.installs);
        software.app->spares = find_spares(target, *app->linkage, rocm.installs);
        if (!software.app->device_code.empty()) kernel.gpu_sramecc = read_sramecc(target);
    }
    software.mpi = probe_mpi_setup(target, app, rocm);
    software.bad_locales = find_bad_locales(target.variables);
    software.frameworks = probe_frameworks(target, app, rccl_release(rocm, app, finder));
    return software;
}

}  // namespace stepcheck
