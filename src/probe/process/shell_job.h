#pragma once

#include <optional>

#include "model/shell.h"

namespace stepcheck {

/// The job that SLURM_JOB_ID names. From outside its nodes this asks squeue, for two seconds at most.
std::optional<ShellJob> read_shell_job(const Environment& environment);

/// The id of that job, if it has a list of nodes and this host is not on it. It asks nobody.
std::string job_elsewhere(const Environment& environment);

/// The variables that srun, sbatch and salloc take as options. None on a job's nodes, where Slurm has set them.
Environment slurm_inputs(const Environment& environment, const std::optional<ShellJob>& job);

}  // namespace stepcheck
