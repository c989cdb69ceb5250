#pragma once

#include "train/goals.h"

// The goals that one kind of node reaches or misses by where its ranks are.

namespace stepcheck {

/// The count of ranks that an aim asks for on this hardware, if it asks for one.
std::optional<int> wanted_ranks(const Aim& aim, const Hardware& hardware);
/// The first core of each L3 group.
CpuSet first_cores(const Hardware& hardware);

Shortfall judge_rank_count(const Aim& aim, const NodeClass& node);
Shortfall judge_rank_order(const Aim& aim, const NodeClass& node);
Shortfall judge_own_cores(const Aim& aim, const NodeClass& node);
Shortfall judge_first_cores(const Aim& aim, const NodeClass& node);
Shortfall judge_threads(const Aim& aim, const NodeClass& node);
Shortfall judge_gpu_shares(const Aim& aim, const NodeClass& node);
Shortfall judge_local_devices(const Aim& aim, const NodeClass& node);
Shortfall judge_packages(const Aim& aim, const NodeClass& node);
Shortfall judge_gpu_order(const Aim& aim, const NodeClass& node);
Shortfall judge_nearness(const Aim& aim, const NodeClass& node);

}  // namespace stepcheck
