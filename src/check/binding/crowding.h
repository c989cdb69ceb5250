#pragma once

#include <vector>

#include "check/check.h"
#include "derive/run.h"

namespace stepcheck {

/// Whether the busy threads of a running program wait for each other, in each of these groups of ranks.
/// It takes more of them than they have CPUs, and the waiting time to match.
Verdict judge_crowding(const NodeClass& node, const std::vector<std::vector<int>>& groups);

}  // namespace stepcheck
