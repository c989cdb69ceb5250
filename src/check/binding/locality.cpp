// Whether ranks are near their GPUs and their memory, and within as few domains as they need.

#include "derive/locality.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/wording.h"
#include "derive/terms.h"
#include "plan/replan.h"

namespace stepcheck {
namespace {

/// Whether the planner has fewer ranks with this flaw than the node has, given what the job holds.
bool plan_does_better(const Run& run, const NodeClass& node, int Flaws::*flaw) {
    const std::optional<Plan> plan = replan(node, resources_of(run, node));
    return plan &&
           count_flaws(node.hardware, plan->ranks).*flaw < count_flaws(node.hardware, placements_of(node)).*flaw;
}

/// Asks for a new binding if one would help. Otherwise the allocation is the cause, and that is nobody's fault.
void mend_or_excuse(Finding& finding, const Run& run, const NodeClass& node, int Flaws::*flaw) {
    if (plan_does_better(run, node, flaw)) {
        finding.rebinding = Rebinding{};
        return;
    }
    finding.severity = Severity::note;
    finding.evidence.emplace_back("the cores and GPUs that this job holds allow nothing better for ranks of this size");
}

Verdict judge_distance(const Run& run, const NodeClass& node, Distance wrong) {
    if (node.hardware.gpus.empty() && !wants_gpus(node)) return NotApplicable{};
    if (const auto gap = lacks_topology(node)) return *gap;
    const Hardware& hardware = node.hardware;
    const auto distance_of = [&](int i) { return distance(hardware, node.ranks[i].cpus, node.gcds_of(i)); };
    // A rank that is unbound, or has no GPU, has a finding of its own.
    const std::vector<int> judged =
        ranks_where(node, [&](int i) { return !node.gcds_of(i).empty() && !is_unbound(node, i); });
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return has(judged, i) && distance_of(i) == wrong; });
    if (ranks.empty()) {
        if (const auto gap = lacks_gpus(node)) return *gap;
        if (!all(judged, [&](int i) { return distance_of(i).has_value(); }))
            return NotChecked{{"the place of a GPU is unknown"}};
        return judged.empty() ? Verdict{NotApplicable{}} : Passed{};
    }

    const std::vector<int> gcds = node.gcds_of(ranks.front());
    CpuSet wired;
    for (const int gcd : gcds) wired |= hardware.gpus[gcd].nearest_cpus;
    const bool far = wrong == Distance::far;
    Finding finding{
        .severity = far ? Severity::warning : Severity::note,
        .summary = strfmt("{} {} a GPU {}", share_of_ranks(node, ranks), agree(ranks.size(), "uses", "use"),
                          far ? "in another NUMA domain" : "that is wired to another L3 group"),
        .evidence = {strfmt("rank {} runs on {}, but {} {} wired to {}", node.number_of(ranks.front()),
                            core_words(hardware, node.ranks[ranks.front()].cpus), gcd_words(node.hardware, gcds),
                            agree(gcds.size(), "is", "are"), core_words(hardware, wired))},
        .ranks = ranks};
    if (run.site.node && !run.site.trusts_closest && contains(run.step.variables.text("SLURMD_TRES_BIND"), "closest")) {
        finding.evidence.push_back(strfmt("--gpu-bind=closest cannot be relied on at {}", run.site.title));
    }
    mend_or_excuse(finding, run, node, far ? &Flaws::far : &Flaws::off_l3);
    return finding;
}

Verdict gpu_far_from_cores(const Run& run, const NodeClass& node) { return judge_distance(run, node, Distance::far); }

Verdict gpu_other_l3(const Run& run, const NodeClass& node) {
    const bool wired_to_l3 = any(node.hardware.gpus, [&](const Gpu& gpu) {
        return gpu.nearest_cpus != whole_domains(node.hardware, gpu.nearest_cpus);
    });
    return wired_to_l3 ? judge_distance(run, node, Distance::other_l3) : NotApplicable{};
}

Verdict rank_straddles_domains(const Run& run, const NodeClass& node) {
    if (const auto gap = lacks_ranks(node)) return *gap;
    const Hardware& hardware = node.hardware;
    if (run.step.launcher == Launcher::none || (hardware.numa.size() < 2 && hardware.l3_groups.size() < 2))
        return NotApplicable{};
    for (const bool numa : {true, false}) {
        const auto groups_of = [&](int i) {
            return (numa ? numa_domains_of : l3_groups_of)(hardware, node.ranks[i].cpus);
        };
        const std::vector<int> ranks =
            ranks_where(node, [&](int i) { return groups_of(i).size() > 1 && !is_unbound(node, i); });
        if (ranks.empty() || !plan_does_better(run, node, numa ? &Flaws::straddling_numa : &Flaws::straddling_l3))
            continue;
        const char* const kind = numa ? "NUMA domains" : "L3 groups";
        return Finding{.severity = numa ? Severity::warning : Severity::note,
                       .summary = strfmt("{} {} several {} and would fit in one", share_of_ranks(node, ranks),
                                         agree(ranks.size(), "spans", "span"), kind),
                       .evidence = {strfmt("rank {} runs on {}, in {} {}", node.number_of(ranks.front()),
                                           core_words(hardware, node.ranks[ranks.front()].cpus), kind,
                                           number_ranges(groups_of(ranks.front())))},
                       .ranks = ranks,
                       .rebinding = Rebinding{}};
    }
    return Passed{};
}

/// Interleaving is always deliberate, and so is memory that has no CPUs, such as HBM.
bool memory_is_far(const Hardware& hardware, const Rank& rank) {
    if (rank.memory.mode == MemoryMode::interleave || rank.memory.domains.empty()) return false;
    return all(hardware.numa, [&](const NumaDomain& domain) {
        return !has(rank.memory.domains, domain.id) || (!domain.cpus.empty() && !domain.cpus.intersects(rank.cpus));
    });
}

Verdict memory_bound_far(const Run& run, const NodeClass& node) {
    if (const auto gap = lacks_topology(node)) return *gap;
    if (node.hardware.numa.size() < 2) return NotApplicable{};
    const std::vector<int> ranks =
        ranks_where(node, [&](int i) { return memory_is_far(node.hardware, node.ranks[i]); });
    if (ranks.empty()) return Passed{};
    const Rank& example = node.ranks[ranks.front()];
    Finding finding{
        .summary = strfmt("{} {} memory only from another NUMA domain", share_of_ranks(node, ranks),
                          agree(ranks.size(), "takes", "take")),
        .evidence = {strfmt("rank {} runs in NUMA domain {}, and its memory policy is '{} {}'",
                            node.number_of(ranks.front()), number_ranges(numa_domains_of(node.hardware, example.cpus)),
                            example.memory.mode, number_ranges(example.memory.domains))},
        .ranks = ranks,
        .rebinding = Rebinding{}};
    if (!run.step.variables.has("SLURM_MEM_BIND_TYPE")) {
        finding.evidence.emplace_back("the policy comes from a wrapper such as numactl, which the fix leaves out");
    }
    return finding;
}

}  // namespace

std::vector<Check> locality_checks() {
    return {
        {.id = "gpu-far-from-cores", .of_node = gpu_far_from_cores, .explained_by = {"gpu-idle"}, .needs_step = true},
        {.id = "gpu-other-l3", .of_node = gpu_other_l3, .explained_by = {"gpu-idle"}, .needs_step = true},
        {.id = "rank-straddles-domains",
         .of_node = rank_straddles_domains,
         .explained_by = {"gpu-far-from-cores", "cores-shared"},
         .needs_step = true},
        {.id = "memory-bound-far", .of_node = memory_bound_far, .needs_step = true},
    };
}

}  // namespace stepcheck
