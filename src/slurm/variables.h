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
/// Tells it what Slurm may call it, which is by default the name of the program that srun started.
void name_step(Step& step, const Environment& environment, const std::string& name);
inline bool is_heterogeneous(const Step& step) { return step.variables.has("SLURM_HET_SIZE"); }
inline bool binds_memory(const Step& step) { return step.variables.has("SLURM_MEM_BIND_TYPE"); }
bool binds_closest(const Step& step);
inline bool has_one_thread_a_core(const Step& step) { return step.variables.get("SLURM_THREADS_PER_CORE") == "1"; }
inline bool asks_for_siblings(const Step& step) { return step.variables.number("SLURM_THREADS_PER_CORE") > 1; }
/// Whether SLURM_JOB_CPUS_PER_NODE counts cores, as it does in a job with one thread a core. Nothing where the step has
/// one thread a core, and it is not known whether the job has.
std::optional<bool> counts_cores(const Step& step);

/// Nothing for a count that no node could have.
inline std::optional<int> cpus_per_task(const Environment& task) {
    const std::optional<int> count = task.number("SLURM_CPUS_PER_TASK");
    return count > 0 && count <= CpuSet::capacity ? count : std::nullopt;
}
/// Programs size their thread pools by that variable, and a later srun stops if SLURM_TRES_PER_TASK disagrees with it.
void correct_cpus_per_task(Environment& task, int count);
inline bool is_bound_by_map(const Environment& task) { return task.text("SLURM_CPU_BIND_TYPE").starts_with("map"); }
/// Whether srun gave all tasks of this node one mask, or bound none.
bool tasks_share_a_mask(const Environment& environment);

/// Whether a task's list of GPUs can be the one that Slurm gave it. True outside a step with GPUs.
bool may_be_slurms_selection(const Environment& task, const std::string& list);

/// srun's --gpu-bind, which --gpus-per-task implies. Empty where there is none.
std::string gpu_binding(const Step& step);

}  // namespace stepcheck
