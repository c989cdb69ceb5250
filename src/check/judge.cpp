#include "check/judge.h"

#include <algorithm>

#include "base/host_list.h"
#include "check/cure.h"
#include "check/needs.h"

namespace stepcheck {
namespace {

void add_occurrence(Found& found, Finding finding, const NodeClass* node) {
    if (node != nullptr) {
        const std::vector<int> positions = std::exchange(finding.ranks, {});
        for (const Host* host : finding.only_hosts.empty() ? node->hosts : finding.only_hosts) {
            for (const int position : positions) finding.ranks.push_back(host->ranks[position]);
            finding.hosts.push_back(host->name);
        }
        finding.only_hosts.clear();
    }
    found.occurrences.push_back({std::move(finding), node});
}

void record(Found& found, Verdict verdict, const NodeClass* node) {
    if (std::holds_alternative<Passed>(verdict)) found.passed = true;
    if (const auto* const gap = std::get_if<NotChecked>(&verdict); gap != nullptr && !found.gap) found.gap = *gap;
    if (auto* const finding = std::get_if<Finding>(&verdict)) add_occurrence(found, std::move(*finding), node);
    if (auto* const parts = std::get_if<Findings>(&verdict)) {
        found.passed = found.passed || parts->empty();
        for (Finding& part : *parts) add_occurrence(found, std::move(part), node);
    }
}

void run_check(Found& found, const Run& run) {
    const Check& check = *found.check;
    for (const NodeClass& node : run.classes) {
        if (check.of_node == nullptr || !applies(check, run, node)) continue;
        const std::optional<Unknown> gap = first_gap(check.needs, node);
        record(found, gap ? *gap : check.of_node(run, node), &node);
    }
    if (check.of_run != nullptr && applies(check, run, run.classes.front())) record(found, check.of_run(run), nullptr);
}

/// One finding for all occurrences, in the words of the gravest on the most common kind of node.
Finding merge_occurrences(const Found& found, Cures& cures) {
    const std::vector<Occurrence>& occurrences = found.occurrences;
    const Occurrence& lead = *std::ranges::max_element(occurrences, {}, [](auto& one) { return one.finding.severity; });
    Finding merged = lead.finding;
    merged.id = found.check->id;
    for (const Occurrence& other : occurrences) {
        if (&other == &lead) continue;
        if (other.node == lead.node || other.node == nullptr)
            merged.evidence.push_back("also: " + other.finding.summary);
        if (other.finding.severity != merged.severity) continue;
        append(merged.ranks, other.finding.ranks);
        append(merged.hosts, other.finding.hosts);
    }
    merged.ranks = sorted_set(std::move(merged.ranks));
    merged.hosts = sorted_set(std::move(merged.hosts));
    std::sort(merged.hosts.begin(), merged.hosts.end(), host_name_less);
    if (lead.node != nullptr) cures.prescribe(merged, *lead.node);
    merged.actions = without_repeats(merged.actions);
    // The runner does not pass the host's search paths on.
    const auto changes_a_path = [](const Action& action) { return is_list_variable(action.subject); };
    if (lead.node != nullptr && lead.node->image && any(merged.actions, changes_a_path))
        merged.evidence.emplace_back("the fix has to run inside the image, before the program");
    merged.fix = shell_text(merged.actions);
    merged.edit = edit_words(merged.actions);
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

int Assessment::exit_status(bool strict) const {
    return count(Severity::error) > 0 || (strict && count(Severity::warning) > 0) ? 1 : 0;
}

Assessment judge(const Run& run, const std::vector<std::string>& ignore) {
    std::vector<Found> all_found;
    for (const Check& check : all_checks()) {
        all_found.push_back({&check, has(ignore, check.id) || has(run.site.muted, check.id)});
        run_check(all_found.back(), run);
    }
    Cures cures(run, all_found);
    for (Found& found : all_found) {
        cures.settle(found);
        found.passed = found.passed && found.occurrences.empty();
    }
    attribute_to_causes(all_found);

    Assessment assessment;
    for (const Found& found : all_found) {
        const std::string id(found.check->id);
        if (!found.occurrences.empty() && found.is_muted) {
            assessment.ignored.push_back(id);
        } else if (!found.occurrences.empty()) {
            assessment.findings.push_back(merge_occurrences(found, cures));
        } else if (found.gap) {
            if (!found.is_muted) assessment.not_checked.push_back({id, found.gap->reason});
        } else if (found.passed) {
            assessment.passed.push_back(id);
        }
    }
    std::stable_sort(assessment.findings.begin(), assessment.findings.end(),
                     [](const Finding& left, const Finding& right) { return left.severity > right.severity; });
    return assessment;
}

}  // namespace stepcheck
