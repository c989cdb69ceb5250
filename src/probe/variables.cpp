#include "probe/variables.h"

#include "base/secrets.h"
#include "derive/visibility.h"
#include "model/mpi_kinds.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

bool is_listed_variable(const std::string& name) {
    static const std::vector<std::string_view> names{"PATH",
                                                     "LD_LIBRARY_PATH",
                                                     "LD_PRELOAD",
                                                     "PYTHONPATH",
                                                     "VIRTUAL_ENV",
                                                     "CONDA_PREFIX",
                                                     "LOADEDMODULES",
                                                     "MODULEPATH",
                                                     "LMOD_VERSION",
                                                     "EBU_USER_PREFIX",
                                                     "LANG",
                                                     "LC_ALL",
                                                     "LC_CTYPE",
                                                     "LC_NUMERIC",
                                                     "LC_TIME",
                                                     "LC_COLLATE",
                                                     "LC_MONETARY",
                                                     "LC_MESSAGES",
                                                     "ROCM_PATH",
                                                     "ROCM_HOME",
                                                     "HIP_PATH",
                                                     "HIP_CLANG_PATH",
                                                     "HIP_PLATFORM",
                                                     "HIP_LAUNCH_BLOCKING",
                                                     "AMD_LOG_LEVEL",
                                                     "AMD_SERIALIZE_KERNEL",
                                                     "GPU_MAX_HW_QUEUES",
                                                     "ROCBLAS_TENSILE_LIBPATH",
                                                     "OCL_ICD_VENDORS",
                                                     "KMP_AFFINITY",
                                                     "PE_ENV",
                                                     "CRAYPE_VERSION",
                                                     "CRAY_CPU_TARGET",
                                                     "CRAY_LD_LIBRARY_PATH",
                                                     "CRAY_ADD_RPATH",
                                                     "OMPI_MCA_btl",
                                                     "OMPI_MCA_mtl",
                                                     "OMPI_MCA_osc",
                                                     "MV2_ENABLE_AFFINITY",
                                                     "RAY_EXPERIMENTAL_NOSET_ROCR_VISIBLE_DEVICES",
                                                     "RAY_EXPERIMENTAL_NOSET_HIP_VISIBLE_DEVICES",
                                                     "STEPCHECK_LOGIN_ROCM"};
    static const std::vector<std::string_view> families{"HSA_", "MPICH_", "CRAY_MPICH_", "PE_MPICH_GTL_",
                                                        "FI_",  "UCX_",   "NCCL_",       "RCCL_"};
    return has(names, name) || has(gpu_support_switches, name) || has(gpu_transport_variables, name) ||
           any(families, [&](std::string_view family) { return name.starts_with(family); });
}

/// A family such as NCCL_ is open to any name, so some of its members are still kept out.
bool is_withheld_variable(const std::string& name) {
    static const std::vector<std::string_view> per_process{"_file",           "hostid", "comm_id",     "cu_mask",
                                                           "ucx_net_devices", "fi_psm", "fi_cxi_coll", "hostname"};
    const std::string lower = to_lower(name);
    const auto is_in_name = [&](std::string_view word) { return contains(lower, word); };
    return names_a_secret(name) || any(per_process, is_in_name);
}

}  // namespace

Environment node_variables(const Environment& environment) {
    return filtered(environment, [](const auto& entry) {
        return is_listed_variable(entry.first) && !is_withheld_variable(entry.first);
    });
}

Environment rank_variables(const Environment& environment) {
    const std::vector<std::string> own{"CUDA_DEVICE_ORDER", "OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND",
                                       "GOMP_CPU_AFFINITY"};
    return environment.only(flattened<std::string>({visibility_variables, own, slurm_task_variables}));
}

}  // namespace stepcheck
