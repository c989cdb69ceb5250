#pragma once

#include "base/lists.h"
#include "base/path.h"

namespace stepcheck {

// What the name of a library's file says that it is. Each takes a name or a path.

inline constexpr std::string_view hip_stem = "libamdhip64";
inline constexpr std::string_view gtl_stem = "libmpi_gtl";

inline bool is_named(std::string_view path, std::initializer_list<std::string_view> stems) {
    return any(stems, [name = base_name(path)](std::string_view stem) { return name.starts_with(stem); });
}

inline bool is_hip(std::string_view path) { return is_named(path, {hip_stem}); }
inline bool is_rocr(std::string_view path) { return is_named(path, {"libhsa-runtime"}); }
inline bool is_cuda(std::string_view path) { return is_named(path, {"libcuda.so", "libcudart.so"}); }
inline bool is_gtl(std::string_view path) { return is_named(path, {gtl_stem}); }
inline bool is_rccl(std::string_view path) { return is_named(path, {"librccl.so"}); }
inline bool is_gpu_runtime(std::string_view path) { return is_hip(path) || is_rocr(path) || is_cuda(path); }
inline bool is_llvm_offload(std::string_view path) { return is_named(path, {"libomptarget"}); }
inline bool is_offload_runtime(std::string_view path) {
    return is_llvm_offload(path) || is_named(path, {"libcrayacc"});
}

/// librock is RocksDB or Rockchip.
inline bool is_rocm_library(std::string_view path) {
    return is_named(path,
                    {hip_stem, "libamd_comgr", "libamd_smi", "libhsa", "libhip", "libroc", "librccl", "libMIOpen"}) &&
           !is_named(path, {"librock"});
}

/// Whether it must be of the same release as the HIP beside it. A second copy of the monitoring and tracing libraries
/// is common and harmless.
inline bool is_release_bound(std::string_view path) {
    return is_hip(path) || is_rocr(path) || is_rccl(path) ||
           is_named(path, {"libamd_comgr", "libhiprtc", "librocblas", "librocsolver", "librocsparse", "librocfft",
                           "librocrand", "libhipblas", "libhipsolver", "libhipsparse", "libhipfft", "libhiprand",
                           "libMIOpen", "libtorch_hip"});
}

}  // namespace stepcheck
