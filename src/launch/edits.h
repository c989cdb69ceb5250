#pragma once

#include "launch/launch_line.h"
#include "plan/remedy.h"

namespace stepcheck {

/// What turns the user's line into this launch. With `wrapper_stays`, theirs already selects the launch's GPUs.
Fix launch_edits(const Run& run, const NodeClass& node, const Launch& launch, bool wrapper_stays);

/// The same for torchrun, whose line is not known. Its workers share the CPUs of the task that started it.
Fix torchrun_edits(const Run& run, const NodeClass& node, const Remedy& remedy);

/// The same for a program that starts its own ranks, as with torch.multiprocessing.spawn.
Fix spawner_edits(const Run& run, const NodeClass& node, const Remedy& remedy);

/// The same for a heterogeneous job, which has several programs and their options in one line.
Fix heterogeneous_edits(const Remedy& remedy);

}  // namespace stepcheck
