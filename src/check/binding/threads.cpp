// Whether a rank's OpenMP threads each have a CPU.

#include <map>

#include "base/format.h"
#include "base/text.h"
#include "check/binding/crowding.h"
#include "check/needs.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// In a job with one thread a core, a mask can still have the siblings. That is no fault where there are no more cores.
Verdict threads_on_siblings(const Run& run, const NodeClass& node) {
    const auto cores = [&](int i) { return core_count(node.hardware, node.ranks[i].cpus); };
    const std::vector<int> ranks = ranks_where(node, [&](int i) {
        return has_one_thread_a_core(run.step) && node.ranks[i].team && cores(i) > 0 &&
               requested_threads(node.ranks[i]) > cores(i);
    });
    if (ranks.empty()) return passed_unless(first_gap({Need::teams}, node));
    const int threads = node.ranks[ranks.front()].team->size;
    const auto is_cure = [threads](const Plan& plan) {
        return plan.request.threads >= threads && !plan.request.uses_siblings;
    };
    return Finding{.summary = strfmt("{} {} more threads than cores", share_of_ranks(node, ranks),
                                     agree(ranks.size(), "has", "have")),
                   .evidence = {strfmt("rank {} has {} threads on {}", node.number_of(ranks.front()), threads,
                                       core_words(node.hardware, node.ranks[ranks.front()].cpus))},
                   .ranks = ranks,
                   .rebinding = Rebinding{.lack = Lack::cores, .is_cured_by = is_cure, .uncured = Uncured::passes}};
}

Verdict threads_exceed_cpus(const Run& run, const NodeClass& node) {
    if (run.is_observed())
        return judge_crowding(node, mapped(numbers_below(count_of(node.ranks)), [](int i) { return std::vector{i}; }));
    const std::vector<int> ranks = ranks_where(
        node, [&](int i) { return node.ranks[i].team && node.ranks[i].team->size > node.ranks[i].cpus.size(); });
    if (ranks.empty()) return threads_on_siblings(run, node);
    const Rank& example = node.ranks[ranks.front()];
    Finding finding{
        .summary =
            strfmt("{} {} more threads than CPUs", share_of_ranks(node, ranks), agree(ranks.size(), "has", "have")),
        .evidence = {strfmt("rank {} has {} threads on {} ({})", node.number_of(ranks.front()), example.team->size,
                            counted(example.cpus.size(), "CPU"), shorten(to_string(example.cpus), 40))},
        .ranks = ranks};
    int fewest = example.cpus.size();
    for (const int i : ranks) fewest = std::min(fewest, node.ranks[i].cpus.size());
    finding.actions = {{Verb::set, "OMP_NUM_THREADS", std::to_string(std::max(fewest, 1))}};
    const int needed = std::max(fewest + 1, example.team->size);
    if (run.step.launcher != Launcher::none)
        finding.rebinding = Rebinding{.lack = Lack::cores,
                                      .is_cured_by = [=](const Plan& plan) { return plan.request.threads >= needed; }};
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

            .ranks = ranks};
        for (const char* const variable : {"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"}) {
            if (const auto value = example.variables.get(variable)) {
                finding.evidence.push_back(strfmt("{}={}", variable, shorten(*value, 60)));
            }
        }
        if (example.variables.has("GOMP_CPU_AFFINITY")) finding.actions = {{Verb::unset, "GOMP_CPU_AFFINITY"}};
        append(finding.actions, {{Verb::set, "OMP_PLACES", "cores"}, {Verb::set, "OMP_PROC_BIND", "close"}});
        return finding;
    }
    return passed_unless(first_gap({Need::teams}, node));
}

}  // namespace

std::vector<Check> threads_checks() {
    using enum Need;
    return {
        {"threads-exceed-cpus", threads_exceed_cpus, {binding}, {"cpus-per-task-not-inherited", "cores-shared"}},
        {"threads-piled", threads_piled, {binding, topology}},
    };
}

}  // namespace stepcheck
