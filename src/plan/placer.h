#pragma once

#include "plan/plan.h"

namespace stepcheck {

/// CPUs from `cpus` and GPUs from `gcds` for each rank of a request that fits and has its threads and GPUs filled in.
std::vector<Placement> place_ranks(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& gcds,
                                   const Request& request);

}  // namespace stepcheck
