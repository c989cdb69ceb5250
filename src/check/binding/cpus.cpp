// Whether each rank has CPUs of its own, and enough of them.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/binding/crowding.h"
#include "check/check.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "slurm/job_request.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

Verdict ranks_unbound(const Run& /*run*/, const NodeClass& node) {
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return is_unbound(node, i); });
    if (ranks.empty()) return Passed{};
    const CpuSet& cpus = node.ranks[ranks.front()].cpus;
    const std::vector<int> domains = numa_domains_of(node.hardware, cpus);
    // Within one domain, as on a laptop, the kernel places processes well enough.
    if (domains.size() < 2) return NotApplicable{};
    return Finding{
        .summary = strfmt("{} {} not bound, and can drift away from {} memory{}", share_of_ranks(node, ranks),
                          agree(ranks.size(), "is", "are"), agree(ranks.size(), "its", "their"),
                          node.gcds_of(ranks.front()).empty() ? "" : " and GPUs"),
        .evidence = {strfmt("rank {} may run on {}, in NUMA domains {}", node.number_of(ranks.front()),
                            core_words(node.hardware, cpus), number_ranges(domains))},
        .ranks = ranks,
        .rebinding = Rebinding{.lack = Lack::cores, .uncured = Uncured::dropped}};
}

/// Ranks that are linked by the cores they have in common.
struct Crowd {
    std::vector<int> ranks;
    CpuSet cores;
    CpuSet cpus;
};

std::vector<Crowd> find_crowds(const NodeClass& node) {
    std::vector<Crowd> crowds;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        Crowd joined{{i}, whole_cores(node.hardware, node.ranks[i].cpus), node.ranks[i].cpus};
        std::erase_if(crowds, [&, own = joined.cores](const Crowd& crowd) {
            if (!crowd.cores.intersects(own)) return false;
            append(joined.ranks, crowd.ranks);
            joined.cores |= crowd.cores;
            joined.cpus |= crowd.cpus;
            return true;
        });
        crowds.push_back(std::move(joined));
    }
    std::erase_if(crowds, [](const Crowd& crowd) { return crowd.ranks.size() < 2; });
    return crowds;
}

/// Whether threads of two ranks are pinned to one CPU, as when ranks with one mask each start at its first place.
bool pinned_together(const NodeClass& node, const Crowd& crowd) {
    CpuSet taken;
    for (const int i : crowd.ranks) {
        if (!node.ranks[i].team) continue;
        CpuSet own;
        for (const Thread& thread : node.ranks[i].team->pinned) {
            if (core_count(node.hardware, thread.cpus) == 1) own |= thread.cpus;
        }
        if (taken.intersects(own)) return true;
        taken |= own;
    }
    return false;
}

/// Sharing a mask is fine while it has room for all. Without OMP_NUM_THREADS the threads are unknown: a rank is taken
/// to want all of its cores only if others lie idle, since a launcher that binds to whole packages leaves none.
/// With `needs_cores`, the second thread of a core is no room.
bool competes(const NodeClass& node, const Crowd& crowd, bool cores_idle, bool needs_cores) {
    int wanted = 0;
    for (const int i : crowd.ranks) {
        const Rank& rank = node.ranks[i];
        const int assumed = cores_idle && !is_unbound(node, i) ? core_count(node.hardware, rank.cpus) : 1;
        wanted += std::min(requested_threads(rank).value_or(assumed), rank.cpus.size());
    }
    return wanted > (needs_cores ? core_count(node.hardware, crowd.cores) : crowd.cpus.size()) ||
           pinned_together(node, crowd);
}

Verdict cores_shared(const Run& run, const NodeClass& node) {
    std::vector<Crowd> crowds = find_crowds(node);
    if (run.is_observed())
        return judge_crowding(node, mapped(crowds, [](const Crowd& crowd) { return sorted_set(crowd.ranks); }));
    if (crowds.empty()) return Passed{};
    const Resources& resources = node.resources;
    const int idle = core_count(node.hardware, resources.cpus - whole_cores(node.hardware, cpus_in_use(node)));
    // Ranks on the two threads of a core are well placed only if the job wants that, or cannot have more cores.
    const bool lacks_cpus = any(crowds, [&](const Crowd& crowd) { return competes(node, crowd, idle > 0, idle > 0); });
    const bool can_ask =
        !resources.whole_node && request_can_change(run.step, node.layout) && !asks_for_siblings(run.step);
    std::erase_if(crowds, [&](const Crowd& crowd) {
        return !competes(node, crowd, idle > 0, idle > 0 || (can_ask && !lacks_cpus));
    });
    if (crowds.empty()) return Passed{};

    Finding finding;
    for (const Crowd& crowd : crowds) append(finding.ranks, crowd.ranks);
    finding.summary = strfmt("{} compete for cores", share_of_ranks(node, finding.ranks));
    const Crowd& example = crowds.front();
    finding.evidence.push_back(strfmt("ranks {} share {}{}", number_ranges(node.numbers_of(example.ranks)),
                                      core_words(node.hardware, example.cores),
                                      idle > 0 ? strfmt(", while the job has {} idle", counted(idle, "core")) : ""));
    if (!lacks_cpus) {
        finding.evidence.push_back(
            strfmt("the job has only {} here, because Slurm counts each hardware thread as a CPU",
                   counted(resources.cores, "core")));
    }
    const bool has_cpus_apart = count_of(ranks_where(node, [&](int i) {
                                    return i > 0 && node.ranks[i].cpus.intersects(node.ranks[i - 1].cpus);
                                })) == 0;
    const auto is_cure = [&node, needs_cores = !lacks_cpus || has_cpus_apart](const Plan& plan) {
        return !needs_cores || count_flaws(node.hardware, plan.ranks).sharing_cores == 0;
    };
    finding.rebinding =
        Rebinding{.lack = Lack::cores,
                  .is_cured_by = is_cure,
                  .uncured = lacks_cpus ? Uncured::excused : Uncured::passes,
                  .excuse = strfmt("the job has only {} here for {} ranks, which allows nothing better",
                                   counted((resources.cpus | resources.spare).size(), "CPU"), node.ranks.size())};
    return finding;
}

Verdict cpus_per_task_not_inherited(const Run& run, const NodeClass& node) {
    const auto asked = [&](int i) { return cpus_per_task(node.ranks[i].variables).value_or(0); };
    if (run.step.made_own_allocation || asked(0) < 2) return NotApplicable{};
    // Slurm 22.05 reports one component's count to all of a heterogeneous job. A map is the user's own choice.
    const bool inherits = run.step.slurm && inherits_cpus_per_task(*run.step.slurm);
    if (inherits || is_heterogeneous(run.step) || is_bound_by_map(node.ranks[0].variables)) return NotApplicable{};
    const std::vector<int> ranks = ranks_where(node, [&](int i) {
        return node.ranks[i].cpus.size() < asked(i) && core_count(node.hardware, node.ranks[i].cpus) == 1;
    });
    if (ranks.size() < node.ranks.size()) return Passed{};
    return Finding{.summary = strfmt("the job asked for {} CPUs a task, but srun gave each rank one core", asked(0)),
                   .evidence = {strfmt("rank {} runs on {}, with SLURM_CPUS_PER_TASK={}", node.number_of(0),
                                       core_words(node.hardware, node.ranks[0].cpus), asked(0)),
                                "in Slurm 22.05 and 23.02, srun does not take --cpus-per-task from sbatch or salloc"},
                   .ranks = ranks,
                   .rebinding = Rebinding{Lack::cores, asked(0)}};
}

/// What torchrun finds when srun gave its one task the default single core.
Verdict one_core_for_many_gpus(const Run& run, const NodeClass& node) {
    if (node.ranks.size() != 1 || node.gcds_of(0).size() < 2) return NotApplicable{};
    if (core_count(node.hardware, node.ranks[0].cpus) > 1) return Passed{};
    const Resources& resources = node.resources;
    const int share =
        resources_of_larger_job(run, node).cores * count_of(node.gcds_of(0)) / count_of(node.hardware.gpus);
    const auto is_cure = [](const Plan& plan) { return plan.request.threads > 1; };
    Finding finding{.severity = Severity::note,
                    .summary = strfmt("the only task on the node has one core for {} GPUs", node.gcds_of(0).size()),
                    .evidence = {"workers that it starts, as torchrun does, will all share that core"},
                    .ranks = {0}};
    const int cores = resources.cores > 1 ? std::min(resources.cores, share) : share;
    if (wants_gpus(node) && run.step.size == run.step.nodes)
        finding.rebinding = Rebinding{.lack = Lack::cores, .threads = cores, .is_cured_by = is_cure};
    return finding;
}

}  // namespace

std::vector<Check> cpus_checks() {
    using enum Need;
    return {
        {"cpus-per-task-not-inherited", cpus_per_task_not_inherited, {binding, srun, topology}},
        {"ranks-unbound", ranks_unbound, {binding, several_ranks, all_ranks, topology}},
        {"cores-shared",
         cores_shared,
         {binding, several_ranks, all_ranks, topology},
         {"ranks-unbound", "cpus-per-task-not-inherited", "torchrun-repeated"}},
        {"one-core-for-many-gpus", one_core_for_many_gpus, {binding, srun, topology}, {"cpus-per-task-not-inherited"}},
    };
}

}  // namespace stepcheck
