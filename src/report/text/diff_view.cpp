#include "report/text/diff_view.h"

#include "base/format.h"
#include "base/json_codec.h"
#include "report/changes.h"
#include "report/text/findings_view.h"

namespace stepcheck {
namespace {

/// Those that `other` lacks, or has at another severity.
Assessment findings_only_in(const Report& report, const Report& other) {
    Assessment only;
    for (const Finding& finding : report.assessment.findings) {
        const Finding* const same = other.assessment.find(finding.id);
        if (same == nullptr || same->severity != finding.severity) only.findings.push_back(finding);
    }
    return only;
}

std::vector<Span> change_row(const Change& change) {
    return {{to_string(change.section), Style::dim},
            {change.name},
            {change.before.empty() ? "-" : change.before},
            {change.after.empty() ? "-" : change.after}};
}

/// A long value would push the other side off the screen, so it gets two lines of its own.
void write_changes(Output& out, std::vector<Change> changes, const std::string& before, const std::string& after) {
    constexpr std::size_t widest_cell = 60;
    const auto wide = std::stable_partition(changes.begin(), changes.end(), [](const Change& change) {
        return std::max(change.before.size(), change.after.size()) <= widest_cell;
    });
    if (wide != changes.begin())
        out.table({"WHAT", "", before, after}, mapped(std::vector(changes.begin(), wide), change_row));
    for (auto change = wide; change != changes.end(); ++change) {
        out.line(strfmt("{} {}", change->section, change->name), Style::bold);
        if (!change->before.empty()) out.line("  - " + change->before);
        if (!change->after.empty()) out.line("  + " + change->after);
    }
}

Json change_json(const Change& change) {
    return {{"section", to_string(change.section)},
            {"name", change.name},
            {"before", change.before},
            {"after", change.after}};
}

Json brief_finding_json(const Finding& finding) {
    return {{"id", finding.id},
            {"severity", to_string(finding.severity)},
            {"summary", finding.summary},
            {"fix", finding.fix}};
}

}  // namespace

void write_diff_table(Output& out, const NamedReport& before, const NamedReport& after) {
    const Assessment added = findings_only_in(after.report, before.report);
    const Assessment gone = findings_only_in(before.report, after.report);
    const std::vector<Change> changes = changes_between(before.report.run, after.report.run);
    if (added.findings.empty() && gone.findings.empty() && changes.empty()) {
        out.line(strfmt("No difference that matters between {} and {}", before.name, after.name));
        return;
    }
    if (!added.findings.empty()) out.line("New in " + after.name, Style::bold);
    write_findings(out, {after.report.run, added});
    if (!gone.findings.empty()) {
        out.line("Only in " + before.name, Style::bold);
        for (const Finding& finding : gone.findings) write_heading(out, finding);
        out.line();
    }
    write_changes(out, changes, before.name, after.name);
}

void write_diff_json(Output& out, const NamedReport& before, const NamedReport& after) {
    const Json document{
        {"format", 1},
        {"before", before.name},
        {"after", after.name},
        {"new_findings", mapped(findings_only_in(after.report, before.report).findings, brief_finding_json)},
        {"gone_findings", mapped(findings_only_in(before.report, after.report).findings, brief_finding_json)},
        {"changes", mapped(changes_between(before.report.run, after.report.run), change_json)},
    };
    out.raw(json_text(document, 1) + "\n");
}

}  // namespace stepcheck
