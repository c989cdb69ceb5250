#pragma once

// How Slurm's releases differ: in what srun inherits from its job, and in how the variables spell it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "base/version.h"

namespace stepcheck {

/// Whether srun takes --cpus-per-task from sbatch and salloc.
bool inherits_cpus_per_task(const Version& slurm);

/// Whether srun has --gres-flags=allow-task-sharing.
bool has_task_sharing(const Version& slurm);

/// Whether srun has --network=no_vni.
bool has_no_vni(const Version& slurm);

/// The CPUs in SLURM_TRES_PER_TASK.
std::optional<int> tres_cpus(const Environment& variables);

/// A value of SLURM_TRES_PER_TASK, with another count of CPUs if it has one.
std::string with_tres_cpus(std::string_view list, int count);

/// The count of --gpus-per-task, or of the option that says the same in terms of TRES.
std::optional<int> gpus_per_task(const Environment& variables);

/// Whether an srun that sees these variables binds GPUs to tasks without being asked.
bool passes_on_gpu_binding(const Environment& variables);

/// Whether the variables are of a release that names a step's GPUs even under --gpu-bind=none, as 22.05 does not.
bool names_unbound_gpus(const Environment& variables);

/// Those of the variables through which the next srun would be confined to CPUs of Slurm's choosing.
std::vector<std::string> confining_variables(const Environment& variables);

/// Every variable through which some release hands a job's -c or its GPUs a task down to srun.
inline const std::vector<std::string> per_task_variables{"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK",
                                                         "SRUN_CPUS_PER_TASK",  "SLURM_CPUS_PER_GPU",
                                                         "SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_GPU"};

/// Every variable through which some release hands a job's --gpu-bind down to srun.
inline const std::vector<std::string> gpu_binding_variables{"SLURM_GPU_BIND", "SLURM_TRES_BIND"};

/// Of those variables, the ones that a job's shell starts with, from the line of `scontrol --oneliner show job`.
Environment variables_of_job(std::string_view record);

}  // namespace stepcheck
