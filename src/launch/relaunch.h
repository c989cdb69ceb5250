#pragma once

#include "launch/launch_line.h"

namespace stepcheck {

/// How to launch this job's step again, in the same allocation.
LaunchContext relaunch_context(const Run& run, const NodeClass& node, const Resources& resources);

/// Makes a context undo what the next srun would inherit from the job: a GPU binding, and counts of CPUs and tasks.
void cancel_inherited_options(LaunchContext& context, const Step& step, const NodeClass& node);

/// The same for a job that is not known, under any release of Slurm. `gpus` is how many a node has.
void cancel_all_options(LaunchContext& context, int gpus);

}  // namespace stepcheck
