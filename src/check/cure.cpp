#include "check/cure.h"

#include "launch/relaunch.h"

namespace stepcheck {
namespace {

/// Where Slurm will choose the cores anew, nothing can be promised of their place.
bool can_promise_place(const Remedy& remedy) { return remedy.is_placed && !remedy.gpus; }

bool cures(const Remedy& remedy, const Rebinding& wanted) {
    if (wanted.lack == Lack::nearness && !can_promise_place(remedy)) return false;
    return !wanted.is_cured_by || wanted.is_cured_by(remedy.plan);
}

/// Whether one fix adds a -c, which would confine the step, where the other has none.
bool disagree_on_cpus(const Fix& one, const Fix& other) {
    const Action* const added = find_where(
        one, [](const Action& edit) { return edit.verb == Verb::add_option && edit.subject.starts_with("-c"); });
    return added != nullptr && !has(other, *added);
}

}  // namespace

Cures::Cures(const Run& run, const std::vector<Found>& all_found) : run_(run) {
    for (const Found& found : all_found) {
        for (const auto& [finding, node] : found.occurrences) {
            if (finding.rebinding && !found.is_muted)
                cases_[node].wanted.emplace_back(*finding.rebinding, finding.severity);
        }
    }
}

const std::vector<Remedy>& Cures::remedies_for(const NodeClass& node) {
    Case& own = cases_[&node];
    if (own.remedies) return *own.remedies;
    Wishes wishes;
    for (const auto& [wanted, severity] : own.wanted) {
        wishes.threads = std::max(wishes.threads, wanted.threads);
        wishes.gpus = std::max(wishes.gpus, wanted.gpus);
        wishes.deals_gpus = wishes.deals_gpus || wanted.lack == Lack::other;
    }
    return own.remedies.emplace(find_remedies(run_, node, wishes));
}

const Remedy* Cures::best_remedy(const NodeClass& node, bool for_cores) {
    const std::vector<Remedy>& remedies = remedies_for(node);
    const auto merit = [&](const Remedy& remedy) {
        int alarms = 0;
        int notes = 0;
        for (const auto& [wanted, severity] : cases_[&node].wanted) {
            if ((!for_cores || wanted.lack == Lack::cores) && cures(remedy, wanted))
                ++(severity == Severity::note ? notes : alarms);
        }
        const Flaws flaws = count_flaws(node.hardware, remedy.plan.ranks);
        const int far = for_cores ? 0 : remedy.is_placed ? flaws.far : count_of(node.ranks);
        return std::tuple(!for_cores || remedy.job != Remedy::Job::whole_node, !remedy.takes_threads_away,
                          !remedy.takes_cores_away, alarms, notes, -far);
    };
    return remedies.empty() ? nullptr : &*std::ranges::max_element(remedies, {}, merit);
}

void Cures::settle(Found& found) {
    std::erase_if(found.occurrences, [&](Occurrence& occurrence) {
        Finding& finding = occurrence.finding;
        if (!finding.rebinding) return false;
        finding.is_of_binding = true;
        const Rebinding wanted = *finding.rebinding;
        if (!wanted.is_cured_by && wanted.uncured == Uncured::stands) return false;  // No remedy would change it.
        const Remedy* const remedy = best_remedy(*occurrence.node);
        if (remedy != nullptr && cures(*remedy, wanted)) return false;

        finding.rebinding.reset();
        if (wanted.uncured == Uncured::excused) {
            const bool is_open = remedy != nullptr && wanted.lack == Lack::nearness && !can_promise_place(*remedy);
            finding.severity = Severity::note;
            finding.evidence.push_back(is_open ? "after the other fix Slurm chooses anew, so check again then"
                                               : wanted.excuse);
        }
        found.passed = found.passed || wanted.uncured == Uncured::passes;
        return wanted.uncured == Uncured::dropped || wanted.uncured == Uncured::passes;
    });
}

Fix Cures::fix_by_options(const NodeClass& node, const Fix& whole_fix) {
    const Remedy& remedy = *best_remedy(node, true);
    if (remedy.job == Remedy::Job::whole_node) return {};
    bool others_remain = false;
    for (const auto& [wanted, severity] : cases_[&node].wanted) {
        if (!cures(*best_remedy(node), wanted) || wanted.gpus) continue;
        if (wanted.lack == Lack::cores ? !cures(remedy, wanted) : severity != Severity::note) return {};
        others_remain = others_remain || wanted.lack != Lack::cores;
    }
    const Fix fix = relaunch_with_cores(run_, node, remedy);
    return others_remain && disagree_on_cpus(fix, whole_fix) ? Fix{} : fix;
}

void Cures::prescribe(Finding& finding, const NodeClass& node) {
    const std::optional<Rebinding> wanted = std::exchange(finding.rebinding, std::nullopt);
    if (!wanted || best_remedy(node) == nullptr) return;
    // Fewer GPUs alone take no new line.
    const auto needs_binding = [](const auto& other) {
        return !other.first.gpus && other.first.lack != Lack::nearness && other.second != Severity::note;
    };
    if (wanted->gpus && !any(cases_[&node].wanted, needs_binding)) return;
    Fix fix = relaunch(run_, node, *best_remedy(node));
    if (wanted->lack == Lack::cores) {
        if (Fix smaller = fix_by_options(node, fix); !smaller.empty()) fix = std::move(smaller);
    }
    if (!wanted->other_way.empty()) fix.insert(fix.begin(), {Verb::offer, wanted->other_way});
    finding.actions = std::move(fix);
    if (!finding.relaunches()) return;
    if (run_.step.made_own_allocation)
        finding.evidence.emplace_back("the line to paste lacks your options for time and memory");
    if (node.image) finding.evidence.push_back("the line to paste lacks your options for " + node.image->runner);
}

}  // namespace stepcheck
