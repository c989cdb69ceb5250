#pragma once

#include "model/snapshot.h"
#include "os/deadline.h"
#include "probe/target.h"

namespace stepcheck {

// What has to be asked of Slurm or Flux, or read from their cgroups.

/// The job's share of this node, as far as Slurm tells it. All but `cpuset`.
Allocation read_allocation(const Target& target);

/// Asks srun for its version. One process in a job does, since srun may ask the controller for its configuration.
Fact<Version> read_slurm_version(const Environment& environment, const Deadline& deadline);

/// Asks the controller what the job hands down to srun, and what srun started. It adds nothing if that does not answer.
void ask_about_step(Step& step, const Target& self, const Deadline& deadline);

/// Whether this process runs on the nodes of a Flux allocation. A shell from `flux proxy` is somewhere else.
bool is_in_flux_allocation(const Environment& environment);

/// The nodes of that allocation. Its shell has no variable for them, so Flux is asked.
Fact<int> flux_node_count(const Environment& environment);

/// Whether this process runs on the nodes of a Slurm, Flux or PBS job.
bool is_on_a_jobs_node(const Environment& environment);

/// From outside a Slurm job's nodes this asks squeue, for two seconds at most.
Scheduler read_scheduler(const Environment& environment);

}  // namespace stepcheck
