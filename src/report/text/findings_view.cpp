#include "report/text/findings_view.h"

#include <map>

#include "base/format.h"
#include "base/host_list.h"

namespace stepcheck {
namespace {

/// Where a finding applies, unless that is everywhere.
std::string whereabouts(const Finding& finding, const Run& run) {
    // Ranks that recur on every node of a large job would make a long list that says nothing.
    const bool recurs = finding.hosts.size() > 1 && finding.hosts.size() == run.snapshot.hosts.size();
    const bool names_ranks = count_of(finding.ranks) < run.step.size && !(recurs && finding.ranks.size() > 32);
    const bool on_every_node = run.step.whole_job && finding.hosts.size() == run.snapshot.hosts.size() &&
                               (run.snapshot.hosts.size() > 1 || run.step.nodes <= 1);
    return ranks_and_hosts(names_ranks ? finding.ranks : std::vector<int>{},
                           on_every_node ? std::vector<std::string>{} : finding.hosts);
}

/// A change to the user's own line comes first, and the whole line second. Any other fix is its commands.
void write_fix(Output& out, const Finding& finding, const Assessment& assessment) {
    if (!finding.is_told_in_words()) return write_commands(out, "  fix: ", finding.fix);
    const Finding* const first = find_by(assessment.findings, &Finding::actions, finding.actions);
    if (first != &finding) return write_commands(out, "  fix: ", "the same as for " + first->id);
    write_commands(out, "  fix: ", join(finding.edit, "\n"));
    if (finding.relaunches()) write_commands(out, "  or paste: ", finding.fix);
}

Style style_of(Severity severity) {
    return severity == Severity::error ? Style::error : severity == Severity::warning ? Style::warning : Style::bold;
}

}  // namespace

std::string ranks_and_hosts(const std::vector<int>& ranks, const std::vector<std::string>& hosts) {
    std::vector<std::string> parts;
    if (!ranks.empty()) parts.push_back(shorten_list(numbered("rank", ranks), 66, ranks.size()));
    if (!hosts.empty()) parts.push_back("on " + brief_host_list(hosts));
    return join(parts, " ");
}

void write_findings(Output& out, const Report& report) {
    for (const Finding& finding : report.assessment.findings) {
        write_heading(out, finding);
        for (const std::string& line : finding.evidence) out.paragraph({{"  "}}, line, 4);
        for (const Consequence& consequence : finding.consequences) out.paragraph({{"  "}}, to_string(consequence), 4);
        if (const std::string where = whereabouts(finding, report.run); !where.empty())
            out.paragraph({{"  where: "}}, where, 4);

        write_fix(out, finding, report.assessment);
        write_ending(out, finding);
    }
}

std::vector<std::string> severity_counts(const Assessment& assessment) {
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        if (const int count = assessment.count(severity)) parts.push_back(counted(count, to_string(severity)));
    }
    return parts;
}

std::string tally_line(const Assessment& assessment) {
    std::vector<std::string> parts = severity_counts(assessment);
    if (parts.empty())
        parts.emplace_back(assessment.passed.empty() && !assessment.not_checked.empty() ? "No verdict" : "No findings");
    parts.push_back(counted(count_of(assessment.passed), "check") + " passed");
    if (!assessment.not_checked.empty()) parts.push_back(strfmt("{} not checked", assessment.not_checked.size()));
    if (!assessment.ignored.empty()) parts.push_back(strfmt("{} ignored", assessment.ignored.size()));
    return join(parts, ", ");
}

void write_tally(Output& out, const Report& report) {
    std::map<std::string, std::vector<std::string>> ids_by_reason;
    for (const Skipped& skipped : report.assessment.not_checked) ids_by_reason[skipped.reason].push_back(skipped.id);
    for (const auto& [reason, ids] : ids_by_reason) {
        out.paragraph({{"not checked: ", Style::dim}}, strfmt("{} ({})", join(ids, ", "), reason), 2);
    }
    const Site& site = report.run.site;
    const std::vector<std::string> by_user = without(report.assessment.ignored, site.muted);
    const std::vector<std::string> by_site = without(report.assessment.ignored, by_user);
    if (site.name != Site{}.name || !by_site.empty())
        out.paragraph({{"site profile: ", Style::dim}},
                      site.name + (by_site.empty() ? "" : ", which muted " + join(by_site, ", ")), 2);
    if (!by_user.empty()) out.paragraph({{"ignored: ", Style::dim}}, join(by_user, ", "), 2);
    if (report.assessment.count(Severity::error) > 0 && !report.run.site.helpdesk.empty()) {
        out.paragraph({}, strfmt("For help, run again with --save FILE and send that to {}", report.run.site.helpdesk),
                      2);
    }
    out.line(tally_line(report.assessment), Style::bold);
}

Span heading_of(const Finding& finding) {
    return {strfmt("{}[{}]", finding.severity, finding.id), style_of(finding.severity)};
}

void write_heading(Output& out, const Finding& finding) {
    out.paragraph({heading_of(finding), {": "}}, finding.summary, 4);
}

void write_ending(Output& out, const Finding& finding) {
    out.line("  more: stepcheck explain " + finding.id, Style::dim);
    out.line();
}

void write_commands(Output& out, std::string label, const std::string& commands) {
    for (const std::string& command : split(commands, '\n')) {
        out.line({{label, Style::good}, {command}});
        label.assign(label.size(), ' ');
    }
}

}  // namespace stepcheck
