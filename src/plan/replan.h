#pragma once

#include "plan/plan.h"

namespace stepcheck {

/// Where a node's ranks are now.
std::vector<Placement> placements_of(const NodeClass& node);

/// The best binding for the ranks of a running node, as like the present one in threads and GPUs as fits.
/// `threads` is the least that a rank needs. Nothing where there are more ranks than CPUs.
std::optional<Plan> replan(const NodeClass& node, std::optional<int> threads);

}  // namespace stepcheck
