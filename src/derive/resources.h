#pragma once

#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// What a binding may use of one node.
struct Resources {
    CpuSet cpus;
    CpuSet spare;  ///< Granted to the job although the site usually reserves them. Used only where nothing else fits.
    std::vector<int> gcds;
    bool exact = true;        ///< False where Slurm gave only a count, so that `cpus` must not be written into masks.
    bool whole_node = false;  ///< Apart from reserved cores.
};

/// A whole node as a site hands it out.
Resources whole_node_resources(const Hardware& hardware, const Site& site);

/// What the job holds of a node, which may be more than its step uses.
Resources resources_of(const Run& run, const NodeClass& node);

/// The CPUs in any rank's mask.
CpuSet cpus_in_use(const NodeClass& node);

/// Whether a rank was given no place of its own: it may run on all of the step's CPUs, and those are enough to share
/// out.
bool is_unbound(const NodeClass& node, int rank);

/// The size of a rank's team, where the user chose it. A default team says nothing: the program may not use OpenMP.
std::optional<int> requested_threads(const Rank& rank);

std::optional<int> cpus_per_task(const Rank& rank);

/// Whether the job asked for GPUs on this node, or its program needs them.
bool wants_gpus(const NodeClass& node);

}  // namespace stepcheck
