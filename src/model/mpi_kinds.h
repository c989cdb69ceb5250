#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/mpi_facts.h"

namespace stepcheck {

// What tells one MPI from another, and how they differ. Probes choose a library by this, and checks name one by it.

enum class MpiKind { other, cray, mvapich, intel, open_mpi, mpich };
constexpr auto spellings(MpiKind) {
    return std::array{"MPI", "Cray MPICH", "MVAPICH", "Intel MPI", "Open MPI", "MPICH"};
}

/// The two binary interfaces, each of which has a worker.
enum class MpiFamily { openmpi, mpich };
constexpr auto spellings(MpiFamily) { return std::array{"openmpi", "mpich"}; }

struct MpiIdentity {
    MpiKind kind = MpiKind::other;
    std::string version{};               ///< Empty if unknown.
    std::string name = to_string(kind);  ///< For another library, what it calls itself.

    bool is_cray() const { return kind == MpiKind::cray; }
    bool is_mvapich_2() const { return kind == MpiKind::mvapich && version.starts_with("2."); }
    std::string title() const { return version.empty() ? name : name + " " + version; }
    /// The value of srun's --mpi that it usually needs.
    Pmi usual_pmi() const;
    /// The variable and the value that keep MPI_Init from binding, where there are such.
    Environment affinity_switch() const;
};

/// From the start of MPI_Get_library_version.
MpiIdentity identify_mpi(const std::string& description);

enum class MpiFile {
    none,          ///< Not a library with MPI's C interface.
    open_mpi,      ///< libmpi.so.40
    mpich,         ///< libmpich.so.12
    cray,          ///< libmpi_cray.so.12, libmpi_gnu_123.so.12
    mpich_family,  ///< libmpi.so.12, which MPICH, MVAPICH and Intel MPI share.
    standard_abi,  ///< libmpi_abi.so.1, whose handles are those of neither family.
};

MpiFile mpi_file_kind(std::string_view path);
/// Nothing where the file's name fits several.
std::optional<MpiIdentity> identify_mpi_file(const std::string& path);

/// Of modules in load order, such as "cray-mpich/8.1.31", the last that is an MPI.
std::optional<MpiIdentity> last_mpi_module(const std::vector<std::string>& modules);

inline const std::string cray_gpu_switch = "MPICH_GPU_SUPPORT_ENABLED";
inline const std::string nic_policy_variable = "MPICH_OFI_NIC_POLICY";
inline bool cray_gpu_support_is_on(const Environment& variables) { return variables.get(cray_gpu_switch) == "1"; }

/// The variables by which a job asks one MPI or another for GPU support.
inline const std::vector<std::string> gpu_support_switches{
    cray_gpu_switch, "MPIR_CVAR_ENABLE_GPU",      "MV2_USE_ROCM", "MV2_USE_CUDA", "MVP_ENABLE_GPU",
    "I_MPI_OFFLOAD", "OMPI_MCA_opal_cuda_support"};

/// Those that decide whether it then has a transport for device memory.
inline const std::vector<std::string> gpu_transport_variables{"CRAY_ACCEL_TARGET", "UCX_TLS", "UCX_MODULES",
                                                              "OMPI_MCA_pml", "OMPI_MCA_accelerator"};

}  // namespace stepcheck
