#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.h"
#include "probe/target.h"

namespace stepcheck {

/// What the launcher's variables say of this process. Without a launcher it is the only rank.
struct Task {
    Launcher launcher = Launcher::none;
    int rank = 0;
    int size = 1;  ///< Zero where the launcher does not say.
    int local_id = 0;
    std::optional<int> local_size;  ///< Flux does not say.
    int fewest_local = 1;           ///< Without `local_size`: a node with fewer ranks than this is unusual.
    int usual_local = 0;            ///< Without `local_size`: the most that an even spread gives a node, or zero.
    int node_index = 0;             ///< An estimate outside Slurm and PALS, but zero on the node of rank 0.
    std::vector<int> local_ranks;   ///< The numbers of all ranks on this node, where the launcher says.
    std::string key;                ///< Equal in the ranks of this step on this node, and in no other process.
    std::string run;                ///< Equal in the ranks of this step on all nodes.
    int enclosing_tasks = 0;        ///< Where srun started the launcher: its tasks on this node.
};

/// The innermost launcher counts: mpirun in a Slurm job leaves Slurm's variables describing the batch step.
Task read_task(const Target& target);

Step describe_step(const Environment& environment, const Task& task, const std::string& program_name);

}  // namespace stepcheck
