#pragma once

#include "base/environment.h"

namespace stepcheck {

// The variables that a snapshot may hold, besides Slurm's in slurm/variables.h. Whatever judges it sees no others.

/// Those that steer ROCm, MPI, the loader and the locale. None of them could be a credential, and none differs between
/// the ranks or the nodes of a step.
Environment node_variables(const Environment& environment);

/// Those that select a rank's GPUs and place its threads.
Environment rank_variables(const Environment& environment);

}  // namespace stepcheck
