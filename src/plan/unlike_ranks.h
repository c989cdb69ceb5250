#pragma once

#include "plan/plan.h"

namespace stepcheck {

/// What one rank needs, where the ranks of a node differ in that or in the GPUs that they may open.
struct Demand {
    int threads = 1;
    int gpus = 0;
    std::vector<int> openable;  ///< The GCDs that it may be given.
};

/// CPUs of its own for each rank, beside its GPUs where there is room. The least used GPUs go first.
/// `cpus` must hold all the threads.
std::vector<Placement> place_unlike_ranks(const Hardware& hardware, const CpuSet& cpus,
                                          const std::vector<Demand>& needs);

}  // namespace stepcheck
