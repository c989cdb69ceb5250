#include "plan/core_pool.h"

#include <algorithm>

#include "base/lists.h"

namespace stepcheck {

CorePool::CorePool(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& threads)
    : levels_{mapped(hardware.numa, [](const NumaDomain& domain) { return domain.cpus; }), hardware.l3_groups},
      threads_(threads.front()) {
    std::vector<CpuSet> cores = mapped(hardware.cores, [&](const CpuSet& core) { return core & cpus; });
    std::erase(cores, CpuSet{});
    int siblings = CpuSet::capacity;
    for (const CpuSet& core : cores) siblings = std::min(siblings, core.size());
    const auto cores_needed = [&](int each) {
        return std::accumulate(threads.begin(), threads.end(), 0,
                               [&](int sum, int count) { return sum + (count + each - 1) / each; });
    };

    if (cores_needed(1) <= count_of(cores)) {
        units_ = mapped(cores, [](const CpuSet& core) { return CpuSet{core.first()}; });
    } else if (cores_needed(siblings) <= count_of(cores)) {
        units_ = cores;
        threads_per_unit_ = siblings;
    } else {
        for (const CpuSet& core : cores) append(units_, mapped(core.members(), [](int cpu) { return CpuSet{cpu}; }));
    }
    for (const CpuSet& unit : units_) free_.insert(unit.first());
}

void CorePool::choose(const CpuSet& region, int count, std::size_t level, const CpuSet& preferred,
                      std::vector<int>& chosen) {
    const int target = count_of(chosen) + count;
    while (level < levels_.size() && count_of(chosen) < target) {
        const int left = target - count_of(chosen);
        const auto merit = [&](const CpuSet& group) {
            const int room = free_in(group & region);
            return std::tuple(room >= left, room > 0 && group.intersects(preferred), room);
        };
        const auto best = std::ranges::max_element(levels_[level], {}, merit);
        if (best == levels_[level].end() || free_in(*best & region) == 0) break;
        choose(*best & region, left, level + 1, preferred, chosen);
    }
    for (int unit = 0; unit < count_of(units_) && count_of(chosen) < target; ++unit) {
        const int cpu = units_[unit].first();
        if (!free_.contains(cpu) || !region.contains(cpu)) continue;
        free_ -= CpuSet{cpu};
        chosen.push_back(unit);
    }
}

CpuSet CorePool::take(const CpuSet& region, const CpuSet& preferred) {
    std::vector<int> chosen;
    choose(free_in(region & preferred) >= need() ? region & preferred : region, need(), 0, preferred, chosen);
    return mask_of(chosen);
}

CpuSet CorePool::take_shares(const std::vector<CpuSet>& regions, const std::vector<int>& units) {
    std::vector<int> chosen;
    for (std::size_t i = 0; i < regions.size(); ++i) choose(regions[i], units[i], 0, {}, chosen);
    return mask_of(chosen);
}

CpuSet CorePool::mask_of(const std::vector<int>& chosen) const {
    // One hardware thread of every core first, then their siblings.
    CpuSet mask;
    for (std::size_t sibling = 0; mask.size() < threads_ && sibling < static_cast<std::size_t>(threads_); ++sibling) {
        for (const int unit : chosen) {
            const std::vector<int> cpus = units_[unit].members();
            if (sibling < cpus.size() && mask.size() < threads_) mask.insert(cpus[sibling]);
        }
    }
    return mask;
}

}  // namespace stepcheck
