#include "explain/log_report.h"

#include "base/format.h"
#include "report/json/finding_json.h"
#include "report/text/findings_view.h"

namespace stepcheck {
namespace {

void print_commands(Output& out, std::string label, const std::string& commands) {
    for (const std::string& command : split(commands, '\n')) {
        out.line({{label, Style::good}, {command}});
        label.assign(label.size(), ' ');
    }
}

void print_causes(Output& out, const std::vector<Cause>& causes) {
    if (causes.size() == 1) {
        out.paragraph({{"  cause: ", Style::bold}}, causes.front().text, 4);
        return print_commands(out, "  fix: ", causes.front().fix);
    }
    out.line("  possible causes:", Style::bold);
    for (std::size_t i = 0; i < causes.size(); ++i) {
        out.paragraph({{strfmt("  {}. ", i + 1)}}, causes[i].text, 5);
        print_commands(out, "     fix: ", causes[i].fix);
    }
}

/// A line of the log stays whole, so that it can be searched for.
void print_evidence(Output& out, const std::string& text) {
    if (text.starts_with("snapshot: ")) return out.paragraph({{"  "}}, text, 4);
    out.line("  " + text);
}

void print_log_finding(Output& out, const LogFinding& result) {
    const Finding& finding = result.finding;
    const std::string label = strfmt("{}[{}]", finding.severity, finding.id);
    out.paragraph({{label, style_of(finding.severity)}, {": "}}, finding.summary, 4);
    out.line("  " + finding.evidence.front());
    if (const std::string where = ranks_and_hosts(finding.ranks, finding.hosts); !where.empty()) {
        out.paragraph({{"  where: "}}, where, 4);
    }
    for (std::size_t i = 1; i < finding.evidence.size(); ++i) print_evidence(out, finding.evidence[i]);
    print_causes(out, result.causes);
    print_commands(out, result.causes.size() == 1 ? "  to confirm: " : "  to tell which: ", result.check);
    out.line("  more: stepcheck explain " + finding.id, Style::dim);
    out.line();
}

Json log_finding_json(const LogFinding& result) {
    const auto cause_json = [](const Cause& cause) { return Json{{"cause", cause.text}, {"fix", cause.fix}}; };
    Json json = finding_json(result.finding);
    json.update(Json{{"line", result.line},
                     {"count", result.lines},
                     {"causes", mapped(result.causes, cause_json)},
                     {"check", result.check}});
    return json;
}

}  // namespace

void print_log_report(Output& out, const LogReport& report) {
    for (const LogFinding& result : report.findings) print_log_finding(out, result);
    const std::string found =
        report.findings.empty() ? "No known failure" : counted(count_of(report.findings), "finding");
    out.line(strfmt("{} in {} of {}", found, counted(report.lines, "line"), report.name), Style::bold);
}

void print_log_json(Output& out, const LogReport& report) {
    const Json document{{"format", 1},
                        {"command", "explain"},
                        {"log", {{"name", report.name}, {"lines", report.lines}}},
                        {"findings", mapped(report.findings, log_finding_json)},
                        {"not_checked", Json::array()}};
    out.raw(json_text(document, 2) + "\n");
}

}  // namespace stepcheck
