#include "explain/log_report.h"

#include "base/format.h"
#include "report/json/parts.h"
#include "report/text/findings_view.h"

namespace stepcheck {
namespace {

void print_causes(Output& out, const std::vector<Cause>& causes) {
    if (causes.size() == 1) {
        out.paragraph({{"  cause: ", Style::bold}}, causes.front().text, 4);
        return write_commands(out, "  fix: ", causes.front().fix);
    }
    out.line("  possible causes:", Style::bold);
    for (std::size_t i = 0; i < causes.size(); ++i) {
        out.paragraph({{strfmt("  {}. ", i + 1)}}, causes[i].text, 5);
        write_commands(out, "     fix: ", causes[i].fix);
    }
}

void print_log_finding(Output& out, const LogFinding& result) {
    const Finding& finding = result.finding;
    write_heading(out, finding);
    // A line of the log stays whole, so that it can be searched for.
    out.line("  " + finding.evidence.front());
    if (const std::string where = ranks_and_hosts(finding.ranks, finding.hosts); !where.empty()) {
        out.paragraph({{"  where: "}}, where, 4);
    }
    for (std::size_t i = 1; i < finding.evidence.size(); ++i) out.line("  " + finding.evidence[i]);
    for (const std::string& line : result.from_snapshot) out.paragraph({{"  "}}, "snapshot: " + line, 4);
    print_causes(out, result.causes);
    write_commands(out, result.causes.size() == 1 ? "  to confirm: " : "  to tell which: ", result.check);
    write_ending(out, finding);
}

Json log_finding_json(const LogFinding& result) {
    const auto cause_json = [](const Cause& cause) { return Json{{"cause", cause.text}, {"fix", cause.fix}}; };
    Json json = finding_json(result.finding);
    for (const std::string& line : result.from_snapshot) json["evidence"].push_back("snapshot: " + line);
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
