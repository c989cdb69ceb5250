// Whether ranks are near their GPUs and their memory, and within as few domains as they need.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/device_use.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "plan/replan.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Whether a plan has fewer ranks with this flaw than the node has.
bool lessens(const Plan& plan, const NodeClass& node, int Flaws::*flaw) {
    return count_flaws(node.hardware, plan.ranks).*flaw < count_flaws(node.hardware, placements_of(node)).*flaw;
}

Verdict judge_distance(const Run& run, const NodeClass& node, Distance wrong) {
    if (node.hardware.gpus.empty() && !wants_gpus(node)) return NotApplicable{};
    const Hardware& hardware = node.hardware;
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return reach_of(node, i) == wrong; });
    if (ranks.empty()) {
        if (const auto gap = node.gap_in_gpus()) return *gap;
        // A rank that is unbound, or has no GPU, has a finding of its own.
        const std::vector<int> judged = ranks_where(
            node, [&](int i) { return !node.used_by(i).empty() && reach_of(node, i) != Distance::unbound; });
        if (any(judged, [&](int i) { return !reach_of(node, i); })) return NotChecked{"the place of a GPU is unknown"};
        return judged.empty() ? Verdict{NotApplicable{}} : Passed{};
    }

    const std::vector<int> gcds = node.used_by(ranks.front());
    const bool far = wrong == Distance::far;
    Finding finding{
        .severity = far && !node.use.is_assumed_for(ranks) ? Severity::warning : Severity::note,
        .summary = strfmt("{} {} a GPU {}", share_of_ranks(node, ranks), agree(ranks.size(), "uses", "use"),
                          far ? "in another NUMA domain" : "that is wired to another L3 group"),
        .evidence = {strfmt("rank {} runs on {}, but {} {} wired to {}", node.number_of(ranks.front()),
                            core_words(hardware, node.ranks[ranks.front()].cpus), gcd_words(node.hardware, gcds),
                            agree(gcds.size(), "is", "are"), core_words(hardware, wired_to(hardware, gcds)))},
        .ranks = ranks};
    if (node.use.devices[ranks.front()]) finding.evidence.push_back(device_rule_words(node.use));
    if (run.site.node && !run.site.trusts_closest && binds_closest(run.step)) {
        finding.evidence.push_back(strfmt("--gpu-bind=closest cannot be relied on at {}", run.site.title));
    }
    // What is left after a warning's fix is a note. A note's fix has to leave nothing.
    const auto is_cure = [&node, far, is_note = finding.severity == Severity::note](const Plan& plan) {
        const Flaws flaws = count_flaws(node.hardware, plan.ranks);
        if (!far) return flaws.off_l3 == flaws.far && flaws.far <= count_flaws(node.hardware, placements_of(node)).far;
        return is_note ? flaws.far == 0 : lessens(plan, node, &Flaws::far);
    };
    finding.rebinding =
        Rebinding{.lack = Lack::nearness,
                  .is_cured_by = is_cure,
                  .uncured = Uncured::excused,
                  .excuse = node.resources.whole_node ? "the node cannot have every rank of this size beside its GPU"
                                                      : "the job's part of the node cannot have every rank beside its "
                                                        "GPU; only a whole node has all the cores"};
    return finding;
}

Verdict gpu_far_from_cores(const Run& run, const NodeClass& node) { return judge_distance(run, node, Distance::far); }

Verdict gpu_other_l3(const Run& run, const NodeClass& node) {
    const bool wired_to_l3 = any(node.hardware.gpus, [&](const Gpu& gpu) {
        return gpu.nearest_cpus != whole_domains(node.hardware, gpu.nearest_cpus);
    });
    return wired_to_l3 ? judge_distance(run, node, Distance::other_l3) : NotApplicable{};
}

Verdict rank_straddles_domains(const Run& /*run*/, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    if (hardware.numa.size() < 2 && hardware.l3_groups.size() < 2) return NotApplicable{};
    Findings findings;
    for (const bool numa : {true, false}) {
        const auto groups_of = [&](int i) {
            return (numa ? numa_domains_of : l3_groups_of)(hardware, node.ranks[i].cpus);
        };
        const std::vector<int> ranks =
            ranks_where(node, [&](int i) { return groups_of(i).size() > 1 && !is_unbound(node, i); });
        if (ranks.empty()) continue;
        // The L3 groups are named only where the NUMA domains are not.
        const auto is_cure = [&node, numa, has_numa_part = !findings.empty()](const Plan& plan) {
            const bool mends_numa = lessens(plan, node, &Flaws::straddling_numa);
            return numa ? mends_numa : !(has_numa_part && mends_numa) && lessens(plan, node, &Flaws::straddling_l3);
        };
        const char* const kind = numa ? "NUMA domains" : "L3 groups";
        findings.push_back(
            {.severity = numa ? Severity::warning : Severity::note,
             .summary = strfmt("{} {} several {} and would fit in one", share_of_ranks(node, ranks),
                               agree(ranks.size(), "spans", "span"), kind),
             .evidence = {strfmt("rank {} runs on {}, in {} {}", node.number_of(ranks.front()),
                                 core_words(hardware, node.ranks[ranks.front()].cpus), kind,
                                 number_ranges(groups_of(ranks.front())))},
             .ranks = ranks,
             .rebinding = Rebinding{.lack = Lack::nearness, .is_cured_by = is_cure, .uncured = Uncured::passes}});
    }
    return findings;
}

/// Interleaving is always deliberate, and so is memory that has no CPUs, such as HBM.
bool memory_is_far(const Hardware& hardware, const Rank& rank) {
    if (rank.memory.mode == MemoryMode::interleave || rank.memory.domains.empty()) return false;
    return all(hardware.numa, [&](const NumaDomain& domain) {
        return !has(rank.memory.domains, domain.id) || (!domain.cpus.empty() && !domain.cpus.intersects(rank.cpus));
    });
}

Verdict memory_bound_far(const Run& run, const NodeClass& node) {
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
    if (!binds_memory(run.step)) {
        finding.evidence.emplace_back("the policy comes from a wrapper such as numactl, which the fix leaves out");
    }
    return finding;
}

}  // namespace

std::vector<Check> locality_checks() {
    using enum Need;
    return {
        {"gpu-far-from-cores", gpu_far_from_cores, {binding, topology}, {"gpu-idle", "local-rank-wrong"}},
        {"gpu-other-l3", gpu_other_l3, {binding, topology}, {"gpu-idle", "local-rank-wrong"}},
        {"rank-straddles-domains",
         rank_straddles_domains,
         {binding, launcher, all_ranks, topology},
         {"gpu-far-from-cores", "cores-shared"}},
        {"memory-bound-far", memory_bound_far, {binding, topology}},
    };
}

}  // namespace stepcheck
