#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/app.h"
#include "model/mpi_kinds.h"
#include "probe/target.h"

namespace stepcheck {

/// Which MPI the job would use, and how a worker gets to load it.
struct MpiChoice {
    MpiSource chosen_by = MpiSource::none;
    MpiFamily family = MpiFamily::mpich;
    std::string preload{};           ///< A library of that family that takes the place of the worker's own.
    bool worker_loads_it = true;     ///< False where the program's library is one that we may not run.
    std::vector<std::string> gtl{};  ///< Cray's GTL and what it needs, to be preloaded too.

    std::string worker() const { return "mpi-" + to_string(family); }
    Environment worker_environment(Environment environment) const;
    STEPCHECK_RECORD(MpiChoice, chosen_by, family, preload, worker_loads_it, gtl)
};

/// By the program, then the modules, then an active conda environment, then the launcher. Every rank calls it.
MpiChoice choose_mpi(const Target& target, const std::optional<App>& app);

Pmi offered_pmi(const Environment& environment);

/// The GTL that is installed with the program's Cray MPICH, else the one that the loader finds, else the module's.
/// Empty if there is none.
std::string installed_gtl(const Target& target, const std::optional<App>& app);

/// Adds the GTL that the job would have, where it asks for GPU support and the worker has a Cray MPICH without one.
/// This is decided from the files, because Cray's PMI starts when it is loaded and may do so only once in a task.
MpiChoice with_gtl(MpiChoice choice, const Target& target, const std::optional<App>& app);

}  // namespace stepcheck
