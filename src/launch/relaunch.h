#pragma once

#include "fix/action.h"
#include "plan/plan.h"

namespace stepcheck {

/// Launches the step again, in the same allocation and with this plan for the node. Empty where no one line can
/// restate the launch.
Fix relaunch(const Run& run, const NodeClass& node, const Plan& plan);

}  // namespace stepcheck
