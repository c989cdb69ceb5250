#pragma once

#include "derive/locality.h"
#include "derive/run.h"

namespace stepcheck {

/// A whole node as a site hands it out. It is exact only where a profile says which cores are reserved.
Resources whole_node_resources(const Hardware& hardware, const Site& site);
/// What this job would surely hold of the node if it asked for all of its cores.
Resources resources_of_larger_job(const Run& run, const NodeClass& node);

/// For NodeClass::resources.
Resources find_resources(const Run& run, const NodeClass& node);

/// The CPUs in any rank's mask.
CpuSet cpus_in_use(const NodeClass& node);

/// Whether a rank was given no place of its own: it may run on all of the step's CPUs, and those are enough to share
/// out.
bool is_unbound(const NodeClass& node, int rank);

/// Whether it is unbound, and can move between NUMA domains.
bool drifts(const NodeClass& node, int rank);

/// The size of a rank's team, where the user chose it. A default team says nothing: the program may not use OpenMP.
std::optional<int> requested_threads(const Rank& rank);

/// Whether the job asked for GPUs on this node, or its program needs them.
bool wants_gpus(const NodeClass& node);

/// How a rank lies to the GPUs that it uses. Nothing where it sees none, or the place of one is unknown.
std::optional<Distance> reach_of(const NodeClass& node, int rank);

/// Whether a visibility variable came from the user's shell: all ranks share its value, and no scheduler sets it.
bool set_in_shell(const Run& run, const NodeClass& node, const Filter& filter);

/// The variable by which something between the launcher and the program has selected the ranks' GPUs. Else "".
std::string variable_of_wrapper(const Run& run, const NodeClass& node);

/// Whether tasks that each start a launcher of their own, and each see so many GPUs, give their ranks the same ones.
inline bool launches_collide(int tasks, int gpus_seen, const Allocation& allocation) {
    return tasks > 1 && gpus_seen > 0 && gpus_seen >= allocation.gpu_count;
}

}  // namespace stepcheck
