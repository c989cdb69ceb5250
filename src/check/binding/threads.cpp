// Whether a rank's OpenMP threads each have a CPU.

#include <map>

#include "base/format.h"
#include "base/text.h"
#include "check/wording.h"
#include "derive/locality.h"
#include "plan/replan.h"

namespace stepcheck {
namespace {

Verdict passed_if_teams_known(const NodeClass& node) {
    for (const Rank& rank : node.ranks) {
        if (!rank.team) return NotChecked{rank.team.error()};
    }
    return Passed{};
}

Verdict threads_exceed_cpus(const Run& run, const NodeClass& node) {
    const std::vector<int> ranks = ranks_where(
        node, [&](int i) { return node.ranks[i].team && node.ranks[i].team->size > node.ranks[i].cpus.size(); });
    if (ranks.empty()) return passed_if_teams_known(node);
    const Rank& example = node.ranks[ranks.front()];
    Finding finding{
        .summary =
            strfmt("{} {} more threads than CPUs", share_of_ranks(node, ranks), agree(ranks.size(), "has", "have")),
        .evidence = {strfmt("rank {} has {} threads on {} ({})", node.number_of(ranks.front()), example.team->size,
                            counted(example.cpus.size(), "CPU"), shorten(to_string(example.cpus), 40))},
        .ranks = ranks};
    int fewest = example.cpus.size();
    for (const int i : ranks) fewest = std::min(fewest, node.ranks[i].cpus.size());
    const std::optional<Plan> plan =
        run.step.launcher == Launcher::none ? std::nullopt : replan(node, resources_of(run, node));
    if (plan && plan->request.threads > fewest && plan->request.threads >= example.team->size) {
        finding.rebinding = Rebinding{};
    } else {
        finding.fix = strfmt("export OMP_NUM_THREADS={}", std::max(fewest, 1));
    }
    return finding;
}

/// The place that holds more threads than it has room for, while another part of the rank's mask has none.
std::optional<std::pair<CpuSet, int>> find_pile(const Hardware& hardware, const Rank& rank, bool by_cores) {
    if (!rank.team || rank.team->pinned.empty()) return std::nullopt;
    std::map<std::string, std::pair<CpuSet, int>> places;
    CpuSet used;
    for (const Thread& thread : rank.team->pinned) {
        const CpuSet place = by_cores ? whole_cores(hardware, thread.cpus) : thread.cpus;
        ++places.try_emplace(to_string(place), place, 0).first->second.second;
        used |= place;
    }
    if (used.contains(rank.cpus)) return std::nullopt;
    for (const auto& [name, pile] : places) {
        if (pile.second > (by_cores ? core_count(hardware, pile.first) : pile.first.size())) return pile;
    }
    return std::nullopt;
}

Verdict threads_piled(const Run& /*run*/, const NodeClass& node) {
    if (const auto gap = lacks_topology(node)) return *gap;
    // Two threads on the two halves of a core may be meant, so that is only a note.
    for (const bool by_cores : {false, true}) {
        const auto pile_of = [&](int i) { return find_pile(node.hardware, node.ranks[i], by_cores); };
        const std::vector<int> ranks = ranks_where(node, [&](int i) { return pile_of(i).has_value(); });
        if (ranks.empty()) continue;
        const Rank& example = node.ranks[ranks.front()];
        const auto [place, threads] = pile_of(ranks.front()).value_or(std::pair<CpuSet, int>{});
        Finding finding{
            .severity = by_cores ? Severity::note : Severity::warning,
            .summary = strfmt("{} {} threads together while other {} are idle", share_of_ranks(node, ranks),
                              agree(ranks.size(), "pins", "pin"), by_cores ? "cores" : "CPUs"),
            .evidence = {strfmt("rank {} may use {}, and has {} threads on {}", node.number_of(ranks.front()),
                                core_words(node.hardware, example.cpus), threads, core_words(node.hardware, place))},
            .fix = "export OMP_PLACES=cores OMP_PROC_BIND=close",
            .ranks = ranks};
        for (const char* const variable : {"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"}) {
            if (const auto value = example.variables.get(variable)) {
                finding.evidence.push_back(strfmt("{}={}", variable, shorten(*value, 60)));
            }
        }
        if (example.variables.has("GOMP_CPU_AFFINITY")) finding.fix = "unset GOMP_CPU_AFFINITY\n" + finding.fix;
        return finding;
    }
    return passed_if_teams_known(node);
}

}  // namespace

std::vector<Check> threads_checks() {
    return {
        {.id = "threads-exceed-cpus",
         .of_node = threads_exceed_cpus,
         .explained_by = {"cpus-per-task-not-inherited", "cores-shared"},
         .needs_step = true},
        {.id = "threads-piled", .of_node = threads_piled, .needs_step = true},
    };
}

}  // namespace stepcheck
