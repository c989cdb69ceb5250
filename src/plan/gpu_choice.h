#pragma once

#include <vector>

#include "model/hardware.h"

namespace stepcheck {

/// For ranks whose CPUs are fixed: `each[i]` GPUs for mask i, the nearest first. No GPU gets two ranks more than
/// another, and within that the ranks are as near to their GPUs as can be.
/// `barred`, if given, lists for each rank the GCDs that it cannot open. A rank gets fewer if too few are left to it.
std::vector<std::vector<int>> choose_gpus(const Hardware& hardware, const std::vector<CpuSet>& masks,
                                          const std::vector<int>& gcds, const std::vector<int>& each,
                                          const std::vector<std::vector<int>>& barred = {});

}  // namespace stepcheck
