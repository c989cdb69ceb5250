#include "check/judge.h"

#include <algorithm>
#include <map>

#include "base/host_list.h"
#include "check/attribution.h"
#include "check/rebinding.h"

namespace stepcheck {
namespace {

/// What a check gave on the nodes where it found nothing.
struct Silence {
    std::optional<Unknown> gap{};
    bool passed = false;
};

void add_occurrence(Found& found, Finding finding, const NodeClass* node) {
    if (node != nullptr) {
        const std::vector<int> positions = std::exchange(finding.ranks, {});
        for (const Host* host : node->hosts) {
            for (const int position : positions) finding.ranks.push_back(host->ranks[position]);
        }
        finding.hosts = node->host_names();
    }
    found.occurrences.push_back({std::move(finding), node});
}

Silence run_check(Found& found, const Run& run) {
    const Check& check = *found.check;
    Silence silence;
    const auto record = [&](Verdict verdict, const NodeClass* node) {
        if (std::holds_alternative<Passed>(verdict)) silence.passed = true;
        if (const auto* skipped = std::get_if<NotChecked>(&verdict); skipped && !silence.gap)
            silence.gap = skipped->why;
        if (auto* const finding = std::get_if<Finding>(&verdict)) add_occurrence(found, std::move(*finding), node);
        if (auto* const parts = std::get_if<Findings>(&verdict)) {
            for (Finding& part : *parts) add_occurrence(found, std::move(part), node);
        }
    };
    if (run.snapshot.command == (check.needs_step ? "doctor" : "plan")) return silence;
    if (check.of_run != nullptr) {
        record(check.of_run(run), nullptr);
    } else {
        for (const NodeClass& node : run.classes) record(check.of_node(run, node), &node);
    }
    silence.passed = silence.passed && found.occurrences.empty();
    return silence;
}

/// Whichever fix is pasted, it has to mend all that is wrong with a node's binding.
void share_rebindings(std::vector<Found>& all_found) {
    std::map<const NodeClass*, std::optional<int>> threads;
    std::vector<Occurrence*> rebound;
    for (Found& found : all_found) {
        for (Occurrence& occurrence : found.occurrences) {
            if (!occurrence.finding.rebinding || found.is_muted) continue;
            threads[occurrence.node] = std::max(threads[occurrence.node], occurrence.finding.rebinding->threads);
            rebound.push_back(&occurrence);
        }
    }
    for (Occurrence* const occurrence : rebound) occurrence->finding.rebinding = Rebinding{threads[occurrence->node]};
}

/// One finding for all occurrences, in the words of the gravest on the most common kind of node.
Finding merge_occurrences(const Run& run, const Found& found) {
    const std::vector<Occurrence>& occurrences = found.occurrences;
    const Occurrence& lead = *std::max_element(occurrences.begin(), occurrences.end(), [](auto& left, auto& right) {
        return left.finding.severity < right.finding.severity;
    });
    Finding merged = lead.finding;
    merged.id = found.check->id;
    for (const Occurrence& other : occurrences) {
        if (&other == &lead) continue;
        if (other.node == lead.node) merged.evidence.push_back("also: " + other.finding.summary);
        if (other.finding.severity != merged.severity) continue;
        append(merged.ranks, other.finding.ranks);
        append(merged.hosts, other.finding.hosts);
    }
    merged.ranks = sorted_set(std::move(merged.ranks));
    merged.hosts = sorted_set(std::move(merged.hosts));
    std::sort(merged.hosts.begin(), merged.hosts.end(), host_name_less);
    if (merged.rebinding && lead.node != nullptr) add_rebinding_fix(merged, run, *lead.node);
    // A cause is as grave as what it leads to, or showing an error under it would clear the exit status.
    merged.consequences = found.consequences;
    for (const Consequence& consequence : merged.consequences)
        merged.severity = std::max(merged.severity, consequence.severity);
    return merged;
}

}  // namespace

int Assessment::count(Severity severity) const {
    return count_of(indices_where(findings, [&](const Finding& finding) { return finding.severity == severity; }));
}

const Finding* Assessment::find(std::string_view id) const {
    const auto finding = std::find_if(findings.begin(), findings.end(), [&](const Finding& f) { return f.id == id; });
    return finding == findings.end() ? nullptr : &*finding;
}

int Assessment::exit_status(bool strict) const {
    return count(Severity::error) > 0 || (strict && count(Severity::warning) > 0) ? 1 : 0;
}

Assessment judge(const Run& run, const std::vector<std::string>& ignore) {
    std::vector<Found> all_found;
    std::vector<Silence> silences;
    for (const Check& check : all_checks()) {
        all_found.push_back({&check, has(ignore, check.id) || has(run.site.muted, check.id)});
        silences.push_back(run_check(all_found.back(), run));
    }
    share_rebindings(all_found);
    attribute_to_causes(all_found);

    Assessment assessment;
    for (std::size_t i = 0; i < all_found.size(); ++i) {
        const Found& found = all_found[i];
        const std::string id(found.check->id);
        if (!found.occurrences.empty() && found.is_muted) {
            assessment.ignored.push_back(id);
        } else if (!found.occurrences.empty()) {
            assessment.findings.push_back(merge_occurrences(run, found));
        } else if (const std::optional<Unknown>& gap = silences[i].gap) {
            if (!found.is_muted && run.snapshot.command != "plan") assessment.not_checked.push_back({id, gap->reason});
        } else if (silences[i].passed) {
            assessment.passed.push_back(id);
        }
    }
    std::stable_sort(assessment.findings.begin(), assessment.findings.end(),
                     [](const Finding& left, const Finding& right) { return left.severity > right.severity; });
    return assessment;
}

}  // namespace stepcheck
