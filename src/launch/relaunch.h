#pragma once

#include "fix/action.h"
#include "plan/remedy.h"

namespace stepcheck {

/// Launches the step again with this remedy for the node: the edits to the user's line, and the whole new line where
/// one can restate the launch.
Fix relaunch(const Run& run, const NodeClass& node, const Remedy& remedy);

/// The same by options alone, for ranks that only need more cores, or cores of their own. Slurm places them, and their
/// GPUs are chosen as before. Empty where that might not do.
Fix relaunch_with_cores(const Run& run, const NodeClass& node, const Remedy& remedy);

/// What stands for the program in a launch line.
std::string program_words(const NodeClass& node);

}  // namespace stepcheck
