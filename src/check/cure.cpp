#include "check/cure.h"

#include "base/format.h"
#include "launch/relaunch.h"
#include "plan/replan.h"

namespace stepcheck {

Cures::Cures(const std::vector<Found>& all_found) {
    for (const Found& found : all_found) {
        for (const auto& [finding, node] : found.occurrences) {
            if (finding.rebinding && !found.is_muted)
                threads_[node] = std::max(threads_[node], finding.rebinding->threads);
        }
    }
}

const std::optional<Plan>& Cures::plan_for(const NodeClass& node) {
    if (!plans_.contains(&node)) plans_[&node] = replan(node, threads_[&node]);
    return plans_[&node];
}

void Cures::settle(Found& found) {
    std::erase_if(found.occurrences, [&](Occurrence& occurrence) {
        Finding& finding = occurrence.finding;
        if (!finding.rebinding) return false;
        const Rebinding wanted = *finding.rebinding;
        if (!wanted.is_cured_by && wanted.uncured == Uncured::stands) return false;  // No plan would change it.
        const std::optional<Plan>& plan = plan_for(*occurrence.node);
        if (plan && (!wanted.is_cured_by || wanted.is_cured_by(*plan))) return false;
        finding.rebinding.reset();
        if (wanted.uncured == Uncured::excused) {
            finding.severity = Severity::note;
            finding.evidence.push_back(wanted.excuse);
        }
        found.passed = found.passed || wanted.uncured == Uncured::passes;
        return wanted.uncured == Uncured::dropped || wanted.uncured == Uncured::passes;
    });
}

void Cures::prescribe(Finding& finding, const Run& run, const NodeClass& node) {
    if (!std::exchange(finding.rebinding, std::nullopt) || !plan_for(node)) return;
    finding.actions = relaunch(run, node, *plan_for(node));
    if (finding.actions.empty()) {
        finding.evidence.push_back(
            strfmt("one line cannot restate this launch: have the launcher bind nothing, and put "
                   "'stepcheck exec {}--' before each program",
                   plan_for(node)->request.keeps_gpus ? "--device=local-rank " : ""));
    } else if (run.step.made_own_allocation) {
        finding.evidence.emplace_back("add your own options for time and memory to the fix");
    }
}

}  // namespace stepcheck
