#include "plan/unlike_ranks.h"

#include "derive/locality.h"
#include "plan/core_pool.h"

namespace stepcheck {
namespace {

/// A rank's first GPU is where most cores are left, and its others are beside that one.
void hand_out_gpus(std::vector<Placement>& ranks, const Hardware& hardware, const CorePool& pool,
                   const std::vector<Demand>& needs, const std::vector<int>& order) {
    const auto domains =
        mapped(hardware.gpus, [&](const Gpu& gpu) { return whole_domains(hardware, gpu.nearest_cpus); });
    std::vector<int> room = mapped(domains, [&](const CpuSet& domain) { return pool.free_in(domain); });
    std::vector<int> users(hardware.gpus.size());
    for (const int i : order) {
        std::vector<int>& own = ranks[i].gcds;
        std::vector<int> choices = needs[i].openable;
        while (count_of(own) < needs[i].gpus && !choices.empty()) {
            const auto merit = [&](int gcd) {
                return std::tuple(-users[gcd], !own.empty() && domains[gcd] == domains[own.back()], room[gcd]);
            };
            const auto best = std::ranges::max_element(choices, {}, merit);
            own.push_back(*best);
            ++users[*best];
            choices.erase(best);
        }
        for (int gcd = 0; gcd < count_of(domains) && !own.empty(); ++gcd) {
            if (domains[gcd].intersects(domains[own.front()])) room[gcd] -= pool.units_for(needs[i].threads);
        }
    }
}

}  // namespace

std::vector<Placement> place_unlike_ranks(const Hardware& hardware, const CpuSet& cpus,
                                          const std::vector<Demand>& needs) {
    CorePool pool(hardware, cpus, mapped(needs, [](const Demand& need) { return need.threads; }));
    std::vector<int> order = numbers_below(count_of(needs));
    const auto demand = [&](int i) {
        return std::tuple(-count_of(needs[i].openable), needs[i].gpus, needs[i].threads);
    };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return demand(a) > demand(b); });
    std::vector<Placement> ranks(needs.size());
    hand_out_gpus(ranks, hardware, pool, needs, order);

    // A rank that cannot be near its GPU must not take the cores of one that can, so each circle is tried for all.
    enum class Circle { wired, domain, node };
    for (const Circle circle : {Circle::wired, Circle::domain, Circle::node}) {
        for (const int i : order) {
            const CpuSet wired = wired_to(hardware, ranks[i].gcds);
            const CpuSet region = circle == Circle::wired    ? wired
                                  : circle == Circle::domain ? whole_domains(hardware, wired)
                                                             : cpus;
            pool.set_threads(needs[i].threads);
            if (ranks[i].cpus.empty() && pool.free_in(region) >= pool.need()) ranks[i].cpus = pool.take(region, wired);
        }
    }
    return ranks;
}

}  // namespace stepcheck
