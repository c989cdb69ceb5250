#pragma once

#include <optional>
#include <string_view>

#include "model/snapshot.h"
#include "os/deadline.h"

namespace stepcheck {

/// Entry `node` of a run-length list such as "2(x3),1".
std::optional<int> count_for_node(std::string_view list, int node);

/// The job's share of this node, as far as Slurm tells it. All but `cpuset`, and nothing on a login node.
Allocation read_allocation(const Environment& environment);

/// Whether srun gave all tasks of this node one mask, or bound none.
bool tasks_share_a_mask(const Environment& environment);

/// The file with the CPUs of the job that a step's cgroup is in, from the text of /proc/self/cgroup.
std::optional<std::string> job_cpuset_file(std::string_view cgroups);

/// Asks srun for its version. One process in a job does, since srun may ask the controller for its configuration.
Fact<Version> read_slurm_version(const Environment& environment, const Deadline& deadline);

/// Asks the controller what the job hands down to srun. Nothing if it does not answer.
Environment read_job_variables(const Environment& environment, const Deadline& deadline);

}  // namespace stepcheck
