#pragma once

#include "plan/plan.h"

namespace stepcheck {

/// Where a node's ranks are now.
std::vector<Placement> placements_of(const NodeClass& node);

/// The CPUs that a new binding must leave each rank: those that it has to itself or was to get, and one for each
/// thread.
std::optional<int> least_threads(const NodeClass& node);

/// The best binding for the ranks of a running node, as like the present one in threads and GPUs as fits.
/// `threads` is the least that a rank needs beyond `least_threads`. Nothing where there are more ranks than CPUs.
std::optional<Plan> replan(const NodeClass& node, const Resources& resources, std::optional<int> threads,
                           std::optional<int> fewer_ranks = std::nullopt);

/// The plan with its places reordered so that rank i has the GPUs `gcds[i]`, if some order does that.
std::optional<Plan> with_gpus_in_order(Plan plan, const std::vector<std::vector<int>>& gcds);

}  // namespace stepcheck
