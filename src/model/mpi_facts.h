#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "model/rocm.h"

namespace stepcheck {

/// The library that the MPI worker loaded.
struct MpiLibrary {
    std::string description;  ///< The start of what MPI_Get_library_version says.
    std::string path;
    STEPCHECK_RECORD(MpiLibrary, description, path)
};

/// What a library says of itself: "0" or "1" by the name of a flag or a query, and Open MPI's "pml".
using Readings = std::map<std::string, std::string>;

/// What one rank learned from MPI. It holds no rank number, so that equal nodes fold.
struct MpiFacts {
    Fact<MpiLibrary> library = not_probed();
    Fact<int> world_size = not_probed();    ///< Known once MPI_Init has returned.
    std::optional<CpuSet> cpus_after_init;  ///< Only where MPI_Init changed the mask.
    Readings readings;
    /// Variables that the worker set for itself, where MPI_Init would have aborted with the user's.
    Environment overrides;
    STEPCHECK_RECORD(MpiFacts, library, world_size, cpus_after_init, readings, overrides)
};

/// Cray MPICH's GPU transport layer.
struct Gtl {
    std::string path;
    HipAbi hip_major = HipAbi::none;  ///< Of the libamdhip64 in its DT_NEEDED.
    bool finds_hip = true;            ///< The loader has a file for that.
    STEPCHECK_RECORD(Gtl, path, hip_major, finds_hip)
};

/// What points to an MPI. `fallback` is the worker's own, where nothing does.
enum class MpiSource { none, program, module, conda, launcher, fallback };
constexpr auto spellings(MpiSource) { return std::array{"", "program", "module", "conda", "launcher", "default"}; }

/// What a launcher offers MPI, by the name that srun's --mpi has for it.
enum class Pmi { unknown, none, pmi2, pmix, cray_shasta };
constexpr auto spellings(Pmi) { return std::array{"", "none", "pmi2", "pmix", "cray_shasta"}; }

/// What the files and the environment of a node say of its MPI. No library is run for it.
struct MpiSetup {
    MpiSource chosen_by = MpiSource::none;
    std::string library;          ///< Without symbolic links.
    bool worker_loads_it = true;  ///< False where the ranks' facts are of another library.
    bool is_optional = false;     ///< Python may never import it.
    std::string launcher;         ///< The library's own mpiexec, if it has one.
    Pmi pmi = Pmi::unknown;

    std::vector<std::string> gpu_libraries;  ///< The GPU runtimes in its DT_NEEDED.
    std::string ucx;                         ///< The directory of the UCX that Open MPI can use.
    std::vector<std::string> ucx_modules;    ///< Of "rocm" and "cuda", those that this UCX has.

    std::optional<Gtl> gtl;  ///< The one that is linked or preloaded.
    bool gtl_is_preloaded = false;
    std::optional<Gtl> spare_gtl;     ///< Else the one that is installed beside the library.
    HipAbi hip_major = HipAbi::none;  ///< Of the HIP that the program uses apart from the GTL.
    /// Where the GTL needs another HIP than that: each installed cray-mpich, with the HIP that its GTL needs.
    std::map<std::string, HipAbi> releases;
    STEPCHECK_RECORD(MpiSetup, chosen_by, library, worker_loads_it, is_optional, launcher, pmi, gpu_libraries, ucx,
                     ucx_modules, gtl, gtl_is_preloaded, spare_gtl, hip_major, releases)
};

}  // namespace stepcheck
