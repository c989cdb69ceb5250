#include "plan/replan.h"

#include "derive/resources.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// The cores that the ranks have, or that Slurm was asked for where they have none of their own.
std::optional<int> present_cores(const NodeClass& node) {
    const bool one_mask =
        node.ranks.size() > 1 && all(node.ranks, [&](const Rank& rank) { return rank.cpus == node.ranks[0].cpus; });
    std::optional<int> most;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const Rank& rank = node.ranks[i];
        const bool unbound = is_unbound(node, i);
        if (unbound || one_mask) most = std::max(most, cpus_per_task(rank.variables));
        if (!unbound) most = std::max(most, std::optional(core_count(node.hardware, rank.cpus)));
    }
    return most > 0 ? most : std::nullopt;  // Without a topology a mask has no cores.
}

/// Nothing where the ranks have no share of their own, or one that cannot be given to all.
std::optional<int> present_gpus_per_rank(const NodeClass& node, int gpus) {
    if (node.use.any_chooses()) return 1;
    std::optional<int> fewest;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const int seen = count_of(node.gcds_of(i));
        if (seen > 0) fewest = std::min(fewest.value_or(seen), seen);
    }
    return fewest && *fewest * count_of(node.ranks) <= gpus ? fewest : std::nullopt;
}

/// Ranks that choose by their local rank must still find every device that they do now.
bool keeps_gpus(const NodeClass& node) { return node.use.rule == DeviceRule::local_rank && node.use.any_chooses(); }

/// A plan counts local ranks as the launcher does, and LOCAL_RANK may put the same numbers in another order.
std::optional<Plan> in_order_of_local_ranks(const Plan& plan, const NodeClass& node, const std::vector<int>& gcds) {
    if (node.use.is_irregular)
        return with_gpus_in_order(plan, mapped(placements_of(node), [](const Placement& rank) { return rank.gcds; }));
    const auto taken = [&](const Rank& rank) { return std::vector{gcds[rank.device_by_local_rank(count_of(gcds))]}; };
    return with_gpus_in_order(plan, mapped(node.ranks, taken)).value_or(plan);
}

std::optional<Plan> first_that_fits(const NodeClass& node, const Resources& resources,
                                    const std::vector<Request>& requests) {
    for (Request request : requests) {
        request.keeps_gpus = keeps_gpus(node);
        if (auto plan = make_plan(node.hardware, resources, request))
            return request.keeps_gpus ? in_order_of_local_ranks(*plan, node, resources.gcds) : std::move(*plan);
    }
    return std::nullopt;
}

bool is_no_worse(const Hardware& hardware, const Plan& plan, const Plan& other) {
    const Flaws own = count_flaws(hardware, plan.ranks);
    const Flaws others = count_flaws(hardware, other.ranks);
    return own.far <= others.far && own.off_l3 <= others.off_l3 && own.straddling_numa <= others.straddling_numa &&
           own.sharing_cores <= others.sharing_cores;
}

}  // namespace

std::vector<Placement> placements_of(const NodeClass& node) {
    return mapped(numbers_below(count_of(node.ranks)), [&](int i) {
        return Placement{node.ranks[i].cpus, node.used_by(i)};
    });
}

std::optional<Plan> with_gpus_in_order(Plan plan, const std::vector<std::vector<int>>& gcds) {
    if (plan.ranks.size() != gcds.size()) return std::nullopt;
    std::vector<Placement> left = std::exchange(plan.ranks, {});
    for (const std::vector<int>& wanted : gcds) {
        const auto place = std::ranges::find_if(
            left, [&](const Placement& one) { return sorted_set(one.gcds) == sorted_set(wanted); });
        if (place == left.end()) return std::nullopt;
        plan.ranks.push_back({place->cpus, wanted});
        left.erase(place);
    }
    return plan;
}

std::optional<int> least_threads(const NodeClass& node) {
    std::optional<int> least;
    int fewest_cores = CpuSet::capacity;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const Rank& rank = node.ranks[i];
        const int cores = is_unbound(node, i) ? 0 : core_count(node.hardware, rank.cpus);
        std::optional<int> asked = cpus_per_task(rank.variables);
        // Slurm's CPUs may be the hardware threads of half as many cores.
        if (asked && cores > 0 && whole_cores(node.hardware, rank.cpus).size() >= *asked)
            asked = std::min(*asked, cores);
        least = std::max({least, asked, requested_threads(rank)});
        fewest_cores = std::min(fewest_cores, cores);
    }
    const bool are_own = fewest_cores > 0 && count_flaws(node.hardware, placements_of(node)).sharing_cores == 0;
    return are_own ? std::max(least, std::optional(fewest_cores)) : least;
}

std::optional<Plan> replan(const NodeClass& node, const Resources& resources, std::optional<int> threads,
                           std::optional<int> fewer_ranks) {
    const int ranks = fewer_ranks.value_or(count_of(node.ranks));
    const std::optional<int> gpus = present_gpus_per_rank(node, count_of(resources.gcds));
    const std::optional<int> asked = cpus_per_task(node.ranks.front().variables);
    const std::optional<int> cores = std::max(present_cores(node), asked);
    threads = std::max(threads, least_threads(node));

    // A rank keeps CPUs beyond its threads, which its runtimes may use, unless that costs it its place.
    std::vector<Request> wide;
    if (cores > threads) wide.push_back({ranks, cores, gpus});
    if (asked > threads) wide.push_back({ranks, asked, gpus, {}, true});
    const std::optional<Plan> as_wide = first_that_fits(node, resources, wide);
    if (as_wide && !threads) return as_wide;
    const std::optional<Plan> plan = first_that_fits(
        node, resources,
        {{ranks, threads, gpus}, {ranks, threads, gpus, {}, true}, {ranks, {}, gpus}, {ranks, {}, gpus, {}, true}});
    return as_wide && plan && is_no_worse(node.hardware, *as_wide, *plan) ? as_wide : plan;
}

}  // namespace stepcheck
