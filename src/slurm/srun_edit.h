#pragma once

#include "slurm/srun_line.h"

namespace stepcheck {

/// The options that bind the step's GPUs now, from its line or from its job.
Words present_gpu_options(const Step& step);

/// What turns the user's srun line, of which only the outcome is known, into one with the binding of these options.
Fix edit_towards(const Words& options, const Step& step, const Layout& layout);

/// Takes the options that count a step's GPUs off the line, but for --gpus-per-task.
Fix dropping_gpu_counts();

}  // namespace stepcheck
