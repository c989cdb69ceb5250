#pragma once

#include "model/snapshot.h"

namespace stepcheck {

// What Slurm's variables say of a job, a step and a task.

/// Those that a snapshot keeps of each task.
inline const std::vector<std::string> slurm_task_variables{"SLURM_CPUS_PER_TASK", "SLURM_CPU_BIND_TYPE"};
/// Those that srun, sbatch and salloc take as options. On a job's nodes Slurm has set nearly all of them itself.
Environment slurm_inputs(const Environment& environment, bool on_job_nodes);
/// Whether Slurm sets it in a job, and srun reads it back. Nobody sets those by hand.
bool is_slurm_output(const std::string& name);

/// Empty outside a job.
std::string slurm_job_id(const Environment& environment);
inline int slurm_job_nodes(const Environment& variables) { return variables.number("SLURM_JOB_NUM_NODES").value_or(1); }
/// Whether slurmd started this process or one of its ancestors.
inline bool is_under_slurmd(const Environment& environment) { return environment.has("SLURMD_NODENAME"); }
/// Nothing where no variable lists the job's nodes.
std::optional<bool> is_on_job_nodes(const Environment& environment, const std::string& host);
/// The job's share of this node, without the CPUs of its cgroups. Nothing on a login node.
Allocation allocation_in(const Environment& environment);
/// The file with the CPUs of the job that a step's cgroup is in, from the text of /proc/self/cgroup.
std::optional<std::string> job_cpuset_file(std::string_view cgroups);
/// Entry `node` of a run-length list such as "2(x3),1".
std::optional<int> count_for_node(std::string_view list, int node);

/// Adds Slurm's variables to a step, and where srun started it, all that they say of it.
void describe_slurm_step(Step& step, const Environment& environment, const std::string& program_name);
inline bool is_heterogeneous(const Step& step) { return step.variables.has("SLURM_HET_SIZE"); }
inline bool binds_memory(const Step& step) { return step.variables.has("SLURM_MEM_BIND_TYPE"); }
inline bool binds_closest(const Step& step) { return contains(step.variables.text("SLURMD_TRES_BIND"), "closest"); }
/// Whether SLURM_JOB_CPUS_PER_NODE is known to count cores, as it does in a job with one thread a core.
bool counts_cores(const Step& step);

inline std::optional<int> cpus_per_task(const Environment& task) { return task.number("SLURM_CPUS_PER_TASK"); }
/// Programs size their thread pools by that variable, and a later srun stops if SLURM_TRES_PER_TASK disagrees with it.
void correct_cpus_per_task(Environment& task, int count);
inline bool is_bound_by_map(const Environment& task) { return task.text("SLURM_CPU_BIND_TYPE").starts_with("map"); }
/// Whether srun gave all tasks of this node one mask, or bound none.
bool tasks_share_a_mask(const Environment& environment);

}  // namespace stepcheck
