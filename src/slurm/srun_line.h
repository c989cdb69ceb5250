#pragma once

#include "fix/action.h"
#include "model/snapshot.h"

namespace stepcheck {

using Words = std::vector<std::string>;

/// What an srun line has besides its counts, its binding and its program. The options are shell words.
struct SrunOptions {
    GpuOption gpu_option = GpuOption::gpus_per_node;
    std::optional<int> gpus_per_node{};
    Words kept{};             ///< Those that the line must have in any form.
    Words for_cpus{};         ///< Those that ask for CPUs, for a form that has none of its own.
    Words unset_variables{};  ///< Through which srun would inherit options that spoil the binding.
    Words for_salloc{};       ///< If there are any, srun runs inside an salloc that has them.
    bool inherits_gpu_binding = false;
    bool has_one_thread_a_core = false;  ///< The job is known to.
};

/// Those that launch this step again, in the same allocation. `layout` is of the node that the binding is made for.
SrunOptions options_to_repeat(const Snapshot& snapshot, const Layout& layout, bool holds_whole_node);
/// Where srun made its own job: the options that name its account and partition.
Words account_options(const Step& step);
/// Undoes what the next srun would inherit from the job: a GPU binding, and counts of CPUs and tasks.
void cancel_inherited_options(SrunOptions& options, const Snapshot& snapshot, const Layout& layout);
/// The same for a job that is not known, under any release of Slurm. `gpus` is how many a node has.
void cancel_all_options(SrunOptions& options, int gpus);
/// The options under which each task sees all of the step's GPUs on its node.
SrunOptions with_gpus_unbound(SrunOptions options);

/// The --threads-per-core that is in force.
std::string threads_option(const Step& step);

/// The options for so many cores a task, which Slurm then binds by itself.
Words cores_options(int cores);
SrunOptions with_cores(SrunOptions options, int cores);
/// The options for a step that counts cores, unless they already say which CPUs it has.
SrunOptions with_one_thread_a_core(SrunOptions options);

/// The options of a line that leaves the binding to Slurm.
SrunOptions for_slurms_binding(SrunOptions options, int cores);

/// What a line has before srun itself.
Words words_before_srun(const SrunOptions& options, int nodes);
/// From srun up to its binding.
Words srun_words(const SrunOptions& options, int nodes, int tasks);
/// From srun up to its program, where each task has the GPU that Slurm takes for the closest.
Words closest_srun_words(const SrunOptions& options, int nodes, int tasks);
/// Without masks, the option that binds nothing.
std::string cpu_bind_option(const std::vector<CpuSet>& masks);

/// The option for so many GPUs on each node.
std::string gpus_option(GpuOption form, int count);
/// Keeps a job off these hosts. Empty under another launcher.
Fix excluding(const Step& step, const std::vector<std::string>& hosts);

/// The start of a step that is given all that the job has on its first node. The job's variables that would confine it
/// are hidden in `environment`, and `with_hidden_variables` brings them back.
Words whole_node_step(Environment& environment);
Environment with_hidden_variables(const Environment& environment);

}  // namespace stepcheck
