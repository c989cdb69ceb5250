#include "plan/binding.h"

#include "base/format.h"
#include "derive/resources.h"
#include "plan/gpu_choice.h"
#include "plan/unlike_ranks.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// The GPUs that the ranks see between them. A second variable counts only where it fits the first.
std::vector<int> pooled_gcds(const Hardware& hardware, const Layout& layout) {
    std::vector<int> gcds;
    for (const Rank& rank : layout.ranks) {
        const Trace trace = trace_visibility(hardware, rank);
        const bool filters_twice = trace.filters.size() > 1 && !trace.filters.back().dropped.empty();
        // A node-wide index misses inside a cgroup, and what the cgroup lets through is the rank's in any case.
        const bool misses_in_cgroup = !rank.denied_gcds.empty() && !trace.filters.empty() &&
                                      trace.filters.front().kept.empty() && to_int(trace.filters.front().value) > 0;
        append(gcds, misses_in_cgroup ? trace.openable : filters_twice ? trace.filters.front().kept : trace.result());
    }
    return sorted_set(gcds);
}

/// Ranks that all have one mask were not bound. One rank alone was, unless it asks for less than it has.
bool launcher_has_bound(const Layout& layout, const Request& request) {
    if (layout.ranks.size() == 1) return !request.threads && !request.gpus_per_rank;
    const CpuSet& first = layout.ranks.front().cpus;
    return first.size() < count_of(layout.ranks) ||
           any(layout.ranks, [&](const Rank& rank) { return rank.cpus != first; });
}

bool ask_alike(const Request& one, const Request& other) {
    return std::tie(one.threads, one.gpus_per_rank, one.uses_siblings) ==
           std::tie(other.threads, other.gpus_per_rank, other.uses_siblings);
}

tl::unexpected<Refusal> refused(std::string reason) { return tl::unexpected(Refusal{std::move(reason), std::nullopt}); }

/// What is left of `total` for each of the requests that do not give `count`, once the others have theirs.
int share_of_rest(int total, const std::vector<Request>& requests, std::optional<int> Request::*count) {
    int open = 0;
    for (const Request& request : requests) {
        total -= (request.*count).value_or(0);
        open += request.*count ? 0 : 1;
    }
    return std::max(total / std::max(open, 1), 1);
}

tl::expected<std::vector<int>, Refusal> gpu_counts(int gpus, const std::vector<Request>& requests) {
    if (all(requests,
            [&](const Request& request) { return request.gpus_per_rank == requests.front().gpus_per_rank; })) {
        if (const std::optional<Refusal> refusal = refuse_gpus(gpus, requests.front())) return tl::unexpected(*refusal);
    }
    const int share = std::min(gpus, share_of_rest(gpus, requests, &Request::gpus_per_rank));
    const std::vector<int> counts =
        mapped(requests, [&](const Request& request) { return request.gpus_per_rank.value_or(share); });
    const int total = std::accumulate(counts.begin(), counts.end(), 0);
    // Only ranks with one GPU each can share.
    if (total > gpus && (gpus == 0 || any(counts, [](int count) { return count > 1; })))
        return refused(
            strfmt("the ranks of this node ask for {} in all, and {} can be used", counted(total, "GPU"), gpus));
    return counts;
}

/// A rank that gives no number gets what it would among its like, or an equal share of what the others leave.
tl::expected<std::vector<int>, Refusal> thread_counts(const Hardware& hardware, const Layout& layout,
                                                      const Resources& resources,
                                                      const std::vector<Request>& requests) {
    const CpuSet cpus = resources.cpus | resources.spare;
    bool uses_siblings = any(requests, [](const Request& request) { return request.uses_siblings; });
    std::vector<int> counts;
    for (std::size_t i = 0; i < requests.size(); ++i) {
        const Rank& rank = layout.ranks[i];
        if (requests[i].threads) {
            counts.push_back(*requests[i].threads);
        } else if (i > 0 && ask_alike(requests[i], requests[i - 1]) &&
                   threads_in_variables(rank) == threads_in_variables(layout.ranks[i - 1])) {
            counts.push_back(counts.back());
        } else {
            const auto plan = plan_alike(hardware, resources, rank,
                                         {.ranks = requests[i].ranks, .uses_siblings = requests[i].uses_siblings});
            if (!plan) return tl::unexpected(plan.error());
            uses_siblings = uses_siblings || plan->request.uses_siblings;
            const int room = plan->request.uses_siblings ? cpus.size() : core_count(hardware, cpus);
            counts.push_back(
                std::min(plan->request.threads.value_or(1), share_of_rest(room, requests, &Request::threads)));
        }
    }
    const int total = std::accumulate(counts.begin(), counts.end(), 0);
    const int there = uses_siblings ? cpus.size() : core_count(hardware, cpus);
    if (total <= there) return counts;
    return refused(strfmt("the ranks of this node ask for {} threads in all, and {} {} can be used", total, there,
                          uses_siblings ? "hardware threads" : "cores"));
}

tl::expected<std::vector<Placement>, Refusal> place_each(const Hardware& hardware, const Layout& layout,
                                                         const Resources& resources,
                                                         const std::vector<Request>& requests,
                                                         const std::vector<int>& gpus) {
    const Rank& first = layout.ranks.front();
    const auto is_like_first = [&](int i) {
        const Rank& rank = layout.ranks[i];
        return ask_alike(requests[i], requests.front()) && rank.denied_gcds == first.denied_gcds &&
               (requests[i].threads || threads_in_variables(rank) == threads_in_variables(first));
    };
    if (all(numbers_below(count_of(requests)), is_like_first))
        return plan_alike(hardware, resources, first, requests.front()).map([](const Plan& plan) {
            return plan.ranks;
        });

    const auto threads = thread_counts(hardware, layout, resources, requests);
    if (!threads) return tl::unexpected(threads.error());
    std::vector<Demand> needs;
    for (std::size_t i = 0; i < requests.size(); ++i) {
        needs.push_back({(*threads)[i], gpus[i], without(resources.gcds, layout.ranks[i].denied_gcds)});
    }
    const int total = std::accumulate(threads->begin(), threads->end(), 0);
    const bool needs_spare =
        total > resources.cpus.size() || (total > core_count(hardware, resources.cpus) &&
                                          total <= core_count(hardware, resources.cpus | resources.spare));
    return place_unlike_ranks(hardware, needs_spare ? resources.cpus | resources.spare : resources.cpus, needs);
}

/// Leaves a rank only the GPU that it will take by its local rank, as a cgroup would. Returns that one, if it sees any.
std::vector<int> fix_device(const Hardware& hardware, Rank& rank, Request& request) {
    const std::vector<int> seen = trace_visibility(hardware, rank).result();
    std::vector<int> own;
    if (!seen.empty()) own.push_back(seen[rank.device_by_local_rank(count_of(seen))]);
    rank.denied_gcds = without(numbers_below(count_of(hardware.gpus)), own);
    request.gpus_per_rank = count_of(own);
    request.keeps_gpus = false;
    return own;
}

/// Gives each rank as many of the launcher's CPUs as it had, beside its GPU, if that brings more of them near.
void trade_cpus(std::vector<Binding>& bindings, const Hardware& hardware, const std::vector<CpuSet>& masks) {
    CpuSet pool;
    std::vector<Placement> present;
    std::vector<Demand> demands;
    for (std::size_t i = 0; i < masks.size(); ++i) {
        if (pool.intersects(masks[i])) return;
        pool |= masks[i];
        present.push_back({masks[i], bindings[i].gcds});
        demands.push_back({masks[i].size(), 1, bindings[i].gcds});
    }
    const std::vector<Placement> traded = place_unlike_ranks(hardware, pool, demands);
    const Flaws before = count_flaws(hardware, present);
    const Flaws after = count_flaws(hardware, traded);
    if (std::pair(after.far, after.off_l3) >= std::pair(before.far, before.off_l3) ||
        after.straddling_numa > before.straddling_numa)
        return;
    for (std::size_t i = 0; i < masks.size(); ++i) bindings[i].cpus = traded[i].cpus;
}

}  // namespace

std::optional<int> threads_in_variables(const Rank& rank) {
    return rank.variables.has("OMP_NUM_THREADS") ? requested_threads(rank) : cpus_per_task(rank.variables);
}

tl::expected<Plan, Refusal> plan_alike(const Hardware& hardware, const Resources& resources, const Rank& rank,
                                       Request request) {
    if (request.threads) return make_plan(hardware, resources, request);
    request.uses_siblings =
        request.uses_siblings || core_count(hardware, resources.cpus | resources.spare) < request.ranks;
    auto plan = make_plan(hardware, resources, request);
    request.threads = threads_in_variables(rank);
    if (!plan || request.threads <= plan->request.threads) return plan;
    request.uses_siblings = true;
    auto wider = make_plan(hardware, resources, request);
    return wider ? wider : plan;
}

Resources pooled_resources(const Hardware& hardware, const Layout& layout, const Site& site) {
    const CpuSet& shared = layout.ranks.front().cpus;
    const CpuSet reserved = reserved_cpus(site, hardware);
    return {shared - reserved, shared & reserved, pooled_gcds(hardware, layout)};
}

std::optional<Refusal> refuse_unnamed_gpus(const Layout& layout, const Resources& resources) {
    const std::optional<int> count = layout.allocation.gpu_count;
    if (!count || *count >= count_of(resources.gcds)) return std::nullopt;
    return Refusal{
        strfmt("the step has {} of this node's GPUs, and Slurm does not say which; leave out --gpu-bind=none", *count),
        std::nullopt};
}

Environment selecting_variables(const Hardware& hardware, const std::vector<int>& gcds,
                                const std::vector<int>& denied_gcds) {
    if (gcds.empty()) return {};
    // An index counts only the GPUs that the rank's cgroup lets through.
    const std::string list = join_numbers(mapped(gcds, [&](int gcd) {
        return gcd - count_of(indices_where(denied_gcds, [&](int denied) { return denied < gcd; }));
    }));
    if (hardware.gpus[gcds.front()].vendor == Vendor::amd) return {{"ROCR_VISIBLE_DEVICES", list}};
    return {{"CUDA_VISIBLE_DEVICES", list}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};
}

tl::expected<std::vector<Binding>, Refusal> bind_ranks(const Hardware& hardware, Layout layout, const Site& site,
                                                       std::vector<Request> requests) {
    for (Request& request : requests) request.ranks = count_of(requests);
    Resources resources = pooled_resources(hardware, layout, site);
    const bool deals_gpus = any(requests, [](const Request& one) { return one.gpus_per_rank != 0 && !one.keeps_gpus; });
    if (const auto refusal = refuse_unnamed_gpus(layout, resources); refusal && deals_gpus)
        return tl::unexpected(*refusal);
    const bool is_bound = hardware.cores.empty() || launcher_has_bound(layout, requests.front());
    const std::vector<int> keepers = indices_where(requests, [](const Request& request) { return request.keeps_gpus; });
    std::vector<int> taken;
    for (const int i : keepers) append(taken, fix_device(hardware, layout.ranks[i], requests[i]));
    if (keepers.size() == requests.size()) resources.gcds = sorted_set(taken);
    const auto gpus = gpu_counts(count_of(resources.gcds), requests);
    if (!gpus) return tl::unexpected(gpus.error());

    std::vector<Binding> bindings;
    if (is_bound) {
        const auto masks = mapped(layout.ranks, [](const Rank& rank) { return rank.cpus; });
        const auto denied = mapped(layout.ranks, [](const Rank& rank) { return rank.denied_gcds; });
        for (const auto& gcds : choose_gpus(hardware, masks, resources.gcds, *gpus, denied))
            bindings.push_back({{}, gcds});
        if (taken.size() == requests.size() && !hardware.cores.empty()) trade_cpus(bindings, hardware, masks);
    } else {
        const auto places = place_each(hardware, layout, resources, requests, *gpus);
        if (!places) return tl::unexpected(places.error());
        for (const Placement& place : *places) bindings.push_back({place.cpus, place.gcds});
    }
    for (const int i : keepers) bindings[i].gcds.clear();
    return bindings;
}

}  // namespace stepcheck
