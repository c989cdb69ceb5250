#include "plan/own_share.h"

#include "base/format.h"
#include "derive/locality.h"

namespace stepcheck {
namespace {

/// Whether the rank's mask is certainly that of all the others too.
bool has_common_cpus(const Hardware& hardware, const Layout& layout, Start start) {
    const Rank& rank = layout.ranks.front();
    if (start == Start::other || !layout.allocation.step_cpu_count) return is_whole_node(hardware, rank.cpus);
    // A wrapper can have narrowed the mask. Slurm counts the step's CPUs in hardware threads.
    return start == Start::task_with_common_mask &&
           whole_cores(hardware, rank.cpus).size() >= *layout.allocation.step_cpu_count;
}

/// GPUs by the local id alone, in the order of their cores, which is how launchers number the ranks that they bind.
std::vector<int> gpus_by_number(const Hardware& hardware, std::vector<int> gcds, int index, int ranks) {
    if (gcds.empty()) return gcds;
    gcds = in_core_order(hardware, std::move(gcds));
    const int each = usual_gpu_share(count_of(gcds), ranks);
    const auto first = gcds.begin() + (ranks > count_of(gcds) ? index * count_of(gcds) / ranks : index * each);
    return {first, first + each};
}

tl::unexpected<Refusal> too_small(const std::string& wanted, const std::string& share) {
    return tl::unexpected(
        Refusal{strfmt("this rank asks for {}, and its equal share of the node has {}", wanted, share), std::nullopt});
}

/// What a request takes of a share.
tl::expected<Binding, Refusal> fit_into(const Hardware& hardware, Binding share, const Rank& rank, Request request) {
    const int gpus = request.gpus_per_rank.value_or(count_of(share.gcds));
    if (gpus > count_of(share.gcds)) return too_small(counted(gpus, "GPU"), std::to_string(share.gcds.size()));
    if (share.cpus) {
        request.ranks = 1;
        const auto plan = plan_alike(hardware, {*share.cpus, {}, share.gcds}, rank, request);
        if (!plan)
            return too_small(counted(request.threads.value_or(1), "thread"),
                             counted(core_count(hardware, *share.cpus), "core"));
        return Binding{plan->ranks.front().cpus, plan->ranks.front().gcds};
    }
    // Should others have the same GPUs after all, they then take different ones.
    if (gpus > 0)
        std::rotate(share.gcds.begin(), share.gcds.begin() + rank.local_id * gpus % count_of(share.gcds),
                    share.gcds.end());
    share.gcds.resize(gpus);
    return share;
}

}  // namespace

OwnShare find_own_share(const Hardware& hardware, const Layout& layout, const Site& site, const Request& request,
                        Start start) {
    const Rank& rank = layout.ranks.front();
    const Resources pool = pooled_resources(hardware, layout, site);
    if (const auto refusal = refuse_unnamed_gpus(layout, pool); refusal && request.gpus_per_rank != 0)
        return {tl::unexpected(*refusal)};
    const int gpus = count_of(pool.gcds);
    const bool is_task = start != Start::other;
    const int step_gpus = layout.allocation.gpu_count.value_or(is_task && gpus == 0 ? 0 : count_of(hardware.gpus));
    const bool common_gpus = gpus >= step_gpus;
    const bool has_own_gpus = is_task && gpus * request.ranks <= step_gpus;
    const bool common_cpus = !hardware.cores.empty() && has_common_cpus(hardware, layout, start);
    const bool looks_unbound = !hardware.cores.empty() && (rank.cpus | pool.spare).contains(layout.allocation.cpuset);

    Binding share{std::nullopt,
                  has_own_gpus ? pool.gcds : gpus_by_number(hardware, pool.gcds, rank.local_id, request.ranks)};
    if ((common_cpus || looks_unbound) && rank.cpus.size() >= request.ranks) {
        // Where the ranks may see different GPUs, the shares of the CPUs must not depend on them.
        const auto equal = plan_alike(hardware, {pool.cpus, pool.spare, common_gpus ? pool.gcds : std::vector<int>{}},
                                      Rank{}, {request.ranks});
        if (!equal) return {tl::unexpected(equal.error())};
        const Placement& place = equal->ranks[rank.local_id];
        share.cpus = equal->request.uses_siblings ? place.cpus : whole_cores(hardware, place.cpus) & rank.cpus;
        if (common_gpus) share.gcds = place.gcds;
    }
    OwnShare own{fit_into(hardware, share, rank, request)};
    // Where ranks outnumber the GPUs, who shares with whom depends on which of them want one.
    if (!own.binding || !share.cpus || !common_cpus || !common_gpus || (gpus > 0 && request.ranks > gpus)) return own;

    const auto together = plan_alike(hardware, pool, rank, request);
    own.suffices = !together || together->request.threads <= own.binding->cpus->size();
    return own;
}

}  // namespace stepcheck
