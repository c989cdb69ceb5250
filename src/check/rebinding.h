#pragma once

#include "check/check.h"

namespace stepcheck {

/// Gives a finding that asks for a new binding its fix: the planner's line for the node that it was found on.
void add_rebinding_fix(Finding& finding, const Run& run, const NodeClass& node);

}  // namespace stepcheck
