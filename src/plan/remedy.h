#pragma once

#include "plan/plan.h"

namespace stepcheck {

/// A new binding for the ranks of a node, with what the job has to ask for to get it.
struct Remedy {
    enum class Job {
        same,
        whole_node,  ///< It has all of the GPUs, so the other cores cost no more.
        more_cores,  ///< Just enough for the plan, with one thread a core.
    };

    Plan plan;
    Resources resources;
    Job job = Job::same;
    /// False where Slurm will choose the cores, so that the plan says only how many a rank gets.
    bool is_placed = true;
    bool takes_threads_away = false;
    bool takes_cores_away = false;  ///< Its threads share cores, in a job that has a core for each.
    std::optional<int> gpus{};      ///< On each node, where the job is to ask for fewer.
};

/// What the findings of a node ask of a remedy.
struct Wishes {
    std::optional<int> threads;
    std::optional<int> gpus;  ///< Fewer than the job has.
    bool deals_gpus = false;  ///< The ranks cannot keep the GPUs that they have.
};

/// The remedies to choose from, the smallest change first.
std::vector<Remedy> find_remedies(const Run& run, const NodeClass& node, const Wishes& wishes);

}  // namespace stepcheck
