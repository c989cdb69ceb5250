#include "probe/software/variables.h"

#include "base/lists.h"
#include "base/secrets.h"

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
                                                     "CRAY_ACCEL_TARGET",
                                                     "CRAY_LD_LIBRARY_PATH",
                                                     "CRAY_ADD_RPATH",
                                                     "OMPI_MCA_pml",
                                                     "OMPI_MCA_btl",
                                                     "OMPI_MCA_mtl",
                                                     "OMPI_MCA_osc",
                                                     "OMPI_MCA_accelerator",
                                                     "MPIR_CVAR_ENABLE_GPU",
                                                     "MV2_USE_ROCM",
                                                     "MV2_ENABLE_AFFINITY",
                                                     "MVP_ENABLE_GPU",
                                                     "I_MPI_OFFLOAD",
                                                     "RAY_EXPERIMENTAL_NOSET_ROCR_VISIBLE_DEVICES",
                                                     "RAY_EXPERIMENTAL_NOSET_HIP_VISIBLE_DEVICES",
                                                     "STEPCHECK_LOGIN_ROCM"};
    static const std::vector<std::string_view> families{"HSA_", "MPICH_", "CRAY_MPICH_", "PE_MPICH_GTL_",
                                                        "FI_",  "UCX_",   "NCCL_",       "RCCL_"};
    return has(names, name) || any(families, [&](std::string_view family) { return name.starts_with(family); });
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

Environment allowed_variables(const Environment& environment) {
    Environment allowed;
    for (const auto& variable : environment) {
        if (is_listed_variable(variable.first) && !is_withheld_variable(variable.first)) allowed.insert(variable);
    }
    return allowed;
}

}  // namespace stepcheck
