#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "report/text/activity_view.h"
#include "report/text/findings_view.h"
#include "report/text/header.h"
#include "report/text/mpi_view.h"
#include "report/text/node_view.h"
#include "report/text/software_view.h"
#include "report/text/trace_view.h"

namespace stepcheck {
namespace {

void write_kinds(Output& out, const Report& report) {
    const std::vector<NodeClass>& nodes = report.run.classes;
    const int most_kinds_shown = report.run.is_observed() ? 3 : 12;
    for (int kind = 0; kind < std::min(count_of(nodes), most_kinds_shown); ++kind) {
        const NodeClass& node = nodes[kind];
        out.line();
        out.line(class_title(node), Style::bold);
        write_node(out, report, node, kind == 0 ? nullptr : &nodes.front());
        if (report.shows_trace) write_trace(out, node);
    }
    if (count_of(nodes) > most_kinds_shown) {
        out.line();
        out.line(strfmt("{} more kinds of node are in --format json", count_of(nodes) - most_kinds_shown), Style::dim);
    }
    if (report.shows_trace) write_trace_moral(out, nodes.front().hardware);
}

}  // namespace

void write_table(Output& out, const Report& report) {
    const bool is_doctor = report.run.is_shell();
    const std::vector<std::string> header = header_lines(report.run);
    for (std::size_t i = is_doctor ? 1 : 0; i < header.size(); ++i) out.paragraph({}, header[i], 2);
    if (!is_doctor) write_kinds(out, report);
    if (report.run.is_plan()) {
        out.line();
        for (const std::string& line : split(report.run.step.planned_launch, '\n')) out.line(line, Style::good);
    } else if (report.run.is_observed()) {
        write_observations(out, report.run);
    } else if (!report.run.is_predicted()) {
        write_software_section(out, report);
        write_mpi_section(out, report);
    }
    out.line();
    write_findings(out, report);
    write_tally(out, report);
    constexpr int most_other_steps = 7;
    for (int i = 0; i < std::min(count_of(report.other_steps), most_other_steps); ++i) {
        out.line();
        write_table(out, report.other_steps[i]);
    }
    if (const int left = count_of(report.other_steps) - most_other_steps; left > 0)
        out.line(strfmt("{} in --format json", counted(left, "more step")), Style::dim);
}

}  // namespace stepcheck
