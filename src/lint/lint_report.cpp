#include "lint/lint_report.h"

#include "base/error.h"
#include "base/format.h"
#include "base/json_codec.h"
#include "base/lists.h"
#include "base/output.h"
#include "base/text.h"
#include "check/check.h"
#include "check/judge.h"
#include "derive/run.h"
#include "fix/action.h"
#include "lint/script_finding.h"
#include "lint/steps.h"
#include "report/html/page.h"
#include "report/json/parts.h"
#include "report/report.h"
#include "report/text/findings_view.h"
#include "report/text/node_view.h"

namespace stepcheck {
namespace {

void write_script_finding(Output& out, const LintedFile& file, const ScriptFinding& found,
                          const std::vector<std::string>& lines) {
    const Finding& finding = found.finding;
    out.line({{strfmt("{}:{}: ", file.name, found.line), Style::bold}, heading_of(finding), {": " + finding.summary}});
    if (found.line <= count_of(lines))
        out.line({{strfmt("{:>5} | ", found.line), Style::dim},
                  {shorten(replace_all(lines[found.line - 1], "\t", " "), 140)}});
    for (const std::string& line : finding.evidence) out.paragraph({{"  "}}, line, 4);
    for (const Consequence& consequence : finding.consequences) out.paragraph({{"  "}}, to_string(consequence), 4);
    write_commands(out, "  fix: ", join(finding.edit, "\n"));
    write_ending(out, finding);
}

void write_step(Output& out, const LintedFile& file, const ScriptStep& step, bool with_table) {
    const Span lead{strfmt("{}:{}: ", file.name, step.line), Style::dim};
    if (!step.snapshot)
        return out.paragraph({lead}, (step.is_refused || step.is_helper ? "" : "not predicted: ") + step.why_not, 4);
    const Run run = derive_run(*step.snapshot);
    out.line({lead, {strfmt("predicted: {} on {}", counted(run.step.size, "rank"), counted(run.step.nodes, "node"))}});
    if (!step.why_not.empty()) out.paragraph({{"  "}}, "that is what srun gives them; " + step.why_not, 4);
    if (!with_table) return;
    write_ranks_table(out, run.classes.front());
    out.line();
}

}  // namespace

Assessment LintedFile::assessment() const {
    Assessment all{
        mapped(script.findings, [](const ScriptFinding& found) { return found.finding; }), {}, {}, script.ignored};
    for (const ScriptStep& step : script.steps) {
        if (!step.why_not.empty() && !step.is_helper && !step.is_refused)
            all.not_checked.push_back({"placement", strfmt("line {}: {}", step.line, step.why_not)});
    }
    return all;
}

void write_lint_text(Output& out, const LintedFile& file, bool with_tables) {
    const std::vector<std::string> lines = split(file.script.text, '\n');
    for (const ScriptFinding& found : file.script.findings) write_script_finding(out, file, found, lines);
    for (const ScriptStep& step : file.script.steps) write_step(out, file, step, with_tables);
    const Assessment all = file.assessment();
    std::vector<std::string> parts = severity_counts(all);
    const int placed =
        count_of(indices_where(file.script.steps, [](const ScriptStep& step) { return step.snapshot.has_value(); }));
    if (parts.empty())
        parts.emplace_back(all.not_checked.empty() ? "No findings" : "No findings in what could be checked");
    parts.push_back(file.script.steps.empty()
                        ? "no srun"
                        : strfmt("{} of {} predicted", placed, counted(count_of(file.script.steps), "step")));
    if (!all.ignored.empty()) parts.push_back("ignored " + join(all.ignored, " and "));
    const std::string release = file.slurm ? strfmt(", Slurm {}.{:02}", file.slurm->major, file.slurm->minor) : "";
    out.line(
        strfmt("{}: {} ({}{})", file.name, join(parts, ", "), file.site.node ? file.site.title : "no site", release),
        Style::bold);
}

void write_lint_json(Output& out, const LintedFile& file) {
    Json findings = Json::array();
    for (const ScriptFinding& found : file.script.findings) {
        findings.push_back(finding_json(found.finding));
        findings.back()["line"] = found.line;
    }
    const Assessment all = file.assessment();
    const auto gaps = mapped(all.not_checked, [](const Skipped& skipped) {
        return Json{{"id", skipped.id}, {"reason", skipped.reason}};
    });
    std::string head = json_text(Json{{"format", 1},
                                      {"command", "lint"},
                                      {"file", file.name},
                                      {"site", file.site.name},
                                      {"findings", findings},
                                      {"not_checked", gaps},
                                      {"ignored", all.ignored}});
    head.pop_back();
    out.raw(head + ",\n \"steps\":[");
    for (const ScriptStep& step : file.script.steps) {
        out.raw(strfmt(R"({}{{"line":{},"is_resolved":{},)", &step == file.script.steps.data() ? "" : ",\n ", step.line,
                       step.is_resolved));
        if (step.snapshot) {
            const Run run = derive_run(*step.snapshot);
            out.raw(strfmt(R"("size":{},"nodes":{},"ranks":[)", run.step.size, run.step.nodes));
            write_ranks_json(out, {run, all});
            out.raw("]}");
        } else {
            out.raw(strfmt(R"("is_refused":{},"not_predicted":{}}})", step.is_refused, json_text(step.why_not)));
        }
    }
    out.raw("]}\n");
}

void write_lint_html(Output& out, const LintedFile& file) {
    const ScriptStep* const step =
        find_where(file.script.steps, [](const ScriptStep& one) { return one.snapshot.has_value(); });
    if (step == nullptr || !step->snapshot)
        throw InputError(file.name + ": no step could be predicted, so there is nothing to draw");
    Assessment all = file.assessment();
    for (int i = 0; i < count_of(all.findings); ++i) {
        Finding& finding = all.findings[i];
        finding.summary = strfmt("line {}: {}", file.script.findings[i].line, finding.summary);
        if (file.script.findings[i].line != step->line) finding.ranks.clear(), finding.hosts.clear();
        if (finding.actions.empty() && !finding.edit.empty()) finding.actions = {{Verb::remark, finding.edit.front()}};
    }
    sort_by(all.findings, [](const Finding& finding) { return -static_cast<int>(finding.severity); });
    write_html(out, {derive_run(*step->snapshot), all});
}

}  // namespace stepcheck
