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
    return most > 0 && most <= CpuSet::capacity ? most : std::nullopt;
}

/// Nothing where the ranks have no share of their own, or one that cannot be given to all.
std::optional<int> present_gpus_per_rank(const NodeClass& node, int gpus) {
    std::optional<int> fewest;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const int seen = count_of(node.gcds_of(i));
        if (seen > 0) fewest = std::min(fewest.value_or(seen), seen);
    }
    return fewest && *fewest * count_of(node.ranks) <= gpus ? fewest : std::nullopt;
}

std::optional<Plan> first_that_fits(const NodeClass& node, const std::vector<Request>& requests) {
    for (const Request& request : requests) {
        if (auto plan = make_plan(node.hardware, node.resources, request)) return std::move(*plan);
    }
    return std::nullopt;
}

bool is_no_worse(const Hardware& hardware, const Plan& plan, const Plan& other) {
    const Flaws own = count_flaws(hardware, plan.ranks);
    const Flaws others = count_flaws(hardware, other.ranks);
    return own.far <= others.far && own.off_l3 <= others.off_l3 && own.straddling_numa <= others.straddling_numa;
}

}  // namespace

std::vector<Placement> placements_of(const NodeClass& node) {
    return mapped(numbers_below(count_of(node.ranks)), [&](int i) {
        return Placement{node.ranks[i].cpus, node.gcds_of(i)};
    });
}

std::optional<Plan> replan(const NodeClass& node, std::optional<int> threads) {
    const int ranks = count_of(node.ranks);
    const std::optional<int> gpus = present_gpus_per_rank(node, count_of(node.resources.gcds));
    const std::optional<int> cores = present_cores(node);
    for (const Rank& rank : node.ranks) threads = std::max(threads, requested_threads(rank));

    // A rank keeps cores beyond its threads, which its runtimes may use, unless that costs it its place.
    const std::optional<Plan> as_wide = cores > threads ? first_that_fits(node, {{ranks, cores, gpus}}) : std::nullopt;
    if (as_wide && !threads) return as_wide;
    const std::optional<Plan> plan = first_that_fits(
        node,
        {{ranks, threads, gpus}, {ranks, threads, gpus, {}, true}, {ranks, {}, gpus}, {ranks, {}, gpus, {}, true}});
    return as_wide && plan && is_no_worse(node.hardware, *as_wide, *plan) ? as_wide : plan;
}

}  // namespace stepcheck
