// A model of where srun puts tasks. tests/integration/random_scripts.py holds it against the real Slurm.

#pragma once

#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "slurm/variables.h"

namespace stepcheck {

/// What srun gives one task.
struct TaskPlace {
    CpuSet cpus;
    std::vector<int> gcds{};
};

/// What it gives a step on one node.
struct NodePlaces {
    CpuSet cpus;
    int gpu_count = 0;
    std::vector<TaskPlace> tasks{};
};

/// Why there is no placement.
struct NoPlacement {
    enum class Kind { unknown, refused, mask_outside };
    Kind kind = Kind::unknown;
    std::string why;
    std::string edit{};
};

/// A step as srun understands it.
struct StepShape {
    OptionSet options;  ///< Its own over those that it inherits, with what follows from them.
    int nodes = 1;
    int tasks = 1;
    int threads = 1;  ///< Of each core.

    int tasks_on(int node) const { return tasks / nodes + (node < tasks % nodes ? 1 : 0); }
    int rank_of(int node, int local) const {
        return options.text("distribution").starts_with("cyclic")
                   ? local * nodes + node
                   : node * (tasks / nodes) + std::min(node, tasks % nodes) + local;
    }
    /// The value of --gpu-bind, or what stands for it.
    std::string gpu_binding() const;
};

/// It needs no whole nodes, so the counts of any step can be checked.
tl::expected<StepShape, NoPlacement> shape_step(const ScriptJob& job, const OptionSet& inherited, const OptionSet& own);

/// For a step that runs alone in a job that `why_unplaced` has nothing against.
tl::expected<NodePlaces, NoPlacement> place_tasks(const ScriptJob& job, const StepShape& step, int tasks);

}  // namespace stepcheck
