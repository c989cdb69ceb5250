#pragma once

#include "train/goals.h"

// The goals that one kind of node reaches or misses by its environment and libraries.

namespace stepcheck {

Shortfall judge_rocm_path(const Aim& aim, const NodeClass& node);
Shortfall judge_stale_paths(const Aim& aim, const NodeClass& node);
Shortfall judge_gpu_switch(const Aim& aim, const NodeClass& node);
Shortfall judge_gpu_transport(const Aim& aim, const NodeClass& node);

}  // namespace stepcheck
