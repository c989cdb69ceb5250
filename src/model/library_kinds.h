#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/path.h"
#include "model/mpi_kinds.h"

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

/// What a library that a running program has loaded is for.
enum class Role { none, hip, cuda, torch, mpi, gtl, rccl, nccl, plugin };
constexpr auto spellings(Role) {
    return std::array{"", "HIP", "CUDA", "PyTorch", "MPI", "GTL", "RCCL", "NCCL", "network plug-in"};
}

inline constexpr std::array shown_roles{Role::hip,  Role::cuda, Role::mpi,   Role::gtl,
                                        Role::rccl, Role::nccl, Role::plugin};

inline Role role_of(std::string_view path) {
    if (is_hip(path)) return Role::hip;
    if (is_named(path, {"libcuda.so"})) return Role::cuda;
    if (is_named(path, {"libtorch_cpu.so"})) return Role::torch;
    if (is_gtl(path)) return Role::gtl;
    if (mpi_file_kind(path) != MpiFile::none) return Role::mpi;
    if (is_rccl(path)) return Role::rccl;
    if (is_named(path, {"libnccl.so"})) return Role::nccl;
    return is_named(path, {"librccl-net", "libnccl-net"}) ? Role::plugin : Role::none;
}

inline std::vector<std::string> libraries_for(Role role, const std::vector<std::string>& paths) {
    return filtered(paths, [role](const std::string& path) { return role_of(path) == role; });
}

}  // namespace stepcheck
