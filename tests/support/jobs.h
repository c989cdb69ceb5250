#pragma once

#include <string>
#include <vector>

#include "check/judge.h"

namespace stepcheck::test {

CpuSet cpus(const std::string& list);

/// The node of a shipped site profile, such as "lumi" or "tuolumne".
Hardware site_node(const std::string& site);

/// What the probe of a step finds on a node that has nothing installed.
Software bare_software();

/// One rank of a made-up step.
struct RankSpec {
    std::string cpus;
    std::vector<int> gcds{};
};

/// A step of one node under srun, on which HIP 6.3 gave each rank the GPUs that ROCR_VISIBLE_DEVICES selects.
/// The job holds the whole node. OMP_NUM_THREADS is unset.
Snapshot step_on(const Hardware& hardware, const std::vector<RankSpec>& ranks);

/// Eight ranks of seven cores on a LUMI-G node, each with the GCD that is wired to them.
Snapshot healthy_step();

/// Sets a variable of one rank, and makes its devices those that the variables now leave.
void set_variable(Snapshot& snapshot, int rank, const std::string& name, const std::string& value);
/// Sets OMP_NUM_THREADS in every rank.
void set_threads(Snapshot& snapshot, int threads);
/// Puts each rank in a device cgroup that holds only the GPUs it sees.
void confine_to_own_gpus(Snapshot& snapshot);

/// A one-node snapshot as node `index` of a job of `nodes`, with its host name and rank numbers.
Snapshot as_node_of(Snapshot node, int index, int nodes);
/// Several one-node snapshots folded into one job.
Snapshot job_of(const std::vector<Snapshot>& nodes);

Assessment judged(const Snapshot& snapshot);
/// The ids of the warnings and errors.
std::vector<std::string> alarms(const Snapshot& snapshot);
/// Throws if the check with that id would pass, were one section of the software unknown.
void require_declared_needs(const Snapshot& snapshot, std::string_view id);
/// The finding with that id. Throws if there is none, or if its check reads a section that it does not name.
Finding finding(const Snapshot& snapshot, const std::string& id);
/// The default report.
std::string table_of(const Snapshot& snapshot, bool with_trace = false);

}  // namespace stepcheck::test
