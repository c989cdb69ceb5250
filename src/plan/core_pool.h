#pragma once

#include <vector>

#include "model/hardware.h"

namespace stepcheck {

/// The CPUs of a node, handed out to ranks. Threads get a core each where there are enough. Failing that each
/// rank gets whole cores, and failing that ranks share cores too.
class CorePool {
public:
    /// `threads` has a count for each rank, and `cpus` must hold them all.
    CorePool(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& threads);

    /// What a rank of so many threads takes, in the units that `free_in` counts.
    int units_for(int threads) const { return (threads + threads_per_unit_ - 1) / threads_per_unit_; }
    /// The threads of the next ranks to be served. At first they are those of the first rank.
    void set_threads(int threads) { threads_ = threads; }
    int need() const { return units_for(threads_); }
    int free_in(const CpuSet& region) const { return (free_ & region).size(); }

    /// One rank's CPUs from `region`, which must have room: from `preferred` if that has room too, and in as few NUMA
    /// domains and L3 groups as possible, the emptiest first.
    CpuSet take(const CpuSet& region, const CpuSet& preferred);

    /// One rank's CPUs, so many units from each region.
    CpuSet take_shares(const std::vector<CpuSet>& regions, const std::vector<int>& units);

private:
    CpuSet mask_of(const std::vector<int>& chosen) const;
    /// Adds to `chosen` up to `count` free units of `region`, keeping within the groups of `level` and those below.
    void choose(const CpuSet& region, int count, std::size_t level, const CpuSet& preferred, std::vector<int>& chosen);

    std::vector<std::vector<CpuSet>> levels_;  // NUMA domains, then L3 groups.
    std::vector<CpuSet> units_;                // In the order of the cores.
    CpuSet free_;                              // The first CPU of each free unit.
    int threads_per_unit_ = 1;
    int threads_;
};

}  // namespace stepcheck
