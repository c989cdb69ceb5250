#include "report/html/page.h"

#include "base/embedded.h"
#include "base/format.h"
#include "report/html/drawing.h"
#include "report/html/findings_part.h"
#include "report/html/load_plot.h"
#include "report/text/activity_view.h"
#include "report/text/findings_view.h"
#include "report/text/header.h"
#include "report/text/mpi_view.h"
#include "report/text/node_view.h"
#include "report/text/software_view.h"
#include "report/text/trace_view.h"

namespace stepcheck {
namespace {

constexpr int most_kinds_drawn = 8;

Markup built_in(const char* name) {
    return Markup::trusted(embedded_files(strfmt("data/html/{}", name)).at(0).content);
}

/// The most common kind, then one for each finding that no drawing shows yet, then the next most common.
std::vector<int> kinds_to_draw(const Report& report) {
    const std::vector<NodeClass>& nodes = report.run.classes;
    std::vector<int> kinds{0};
    for (const Finding& finding : report.assessment.findings) {
        const auto shows_it = [&](const NodeClass& node) { return names_a_host_of(finding, node); };
        if (any(kinds, [&](int kind) { return shows_it(nodes[kind]); })) continue;
        const auto node = std::find_if(nodes.begin(), nodes.end(), shows_it);
        if (node != nodes.end() && count_of(kinds) < most_kinds_drawn) kinds.push_back(node - nodes.begin());
    }
    for (int kind = 1; kind < count_of(nodes) && count_of(kinds) < most_kinds_drawn; ++kind) {
        if (!has(kinds, kind)) kinds.push_back(kind);
    }
    return sorted_set(kinds);
}

/// What one of the table format's writers prints, without the blank lines around it.
template <class Writer>
Markup as_in_table(Writer write) {
    Output out;
    write(out);
    const std::string& text = out.text();
    if (trim(text).empty()) return {};
    const std::size_t start = text.find_first_not_of('\n');
    return element("pre", {{"class", "scrolls"}}, text.substr(start, text.find_last_not_of('\n') + 1 - start));
}

Markup titled_section(const char* title, const Markup& content) {
    return content.empty() ? content : element("section", {}, element("h2", {}, title) + content);
}

std::string hardware_summary(const Hardware& hardware) {
    std::vector<std::string> parts{std::string(trim(hardware.cpu_model)),
                                   hardware.cores.empty() ? "cores unknown" : counted(count_of(hardware.cores), "core"),
                                   gpu_summary(hardware)};
    std::erase(parts, "");
    return join(parts, ", ") + ".";
}

Markup kind_part(const Sketch& sketch, const Report& report) {
    const NodeClass& node = sketch.node;

    std::string about = hardware_summary(node.hardware);
    if (node.hosts.size() > 1 && sketch.has_ranks)
        about += strfmt(" Rank numbers are those on {}.", node.hosts.front()->name);
    Markup content = element("h2", {}, class_title(node)) + element("p", {{"class", "faint"}}, about);
    content += draw_node(sketch, report.assessment);
    if (sketch.has_ranks) content += as_in_table([&](Output& out) { write_node(out, report, node, nullptr); });
    if (report.run.is_observed()) content += plot_loads(node);
    if (report.shows_trace) content += as_in_table([&](Output& out) { write_trace(out, node); });
    return element("section", {{"id", sketch.id}}, content);
}

Markup kinds_part(const std::vector<Sketch>& sketches, const Report& report) {
    Markup parts;
    int hosts_left = count_of(report.run.snapshot.hosts);
    for (const Sketch& sketch : sketches) {
        parts += kind_part(sketch, report);
        hosts_left -= count_of(sketch.node.hosts);
    }
    if (hosts_left > 0) {
        parts += element("p", {},
                         strfmt("Not drawn: {} of {}. They are in --format json.", counted(hosts_left, "node"),
                                counted(count_of(report.run.classes) - count_of(sketches), "more kind")));
    }
    if (report.shows_trace)
        parts += as_in_table([&](Output& out) { write_trace_moral(out, report.run.classes.front().hardware); });
    return parts;
}

Markup page_header(const std::vector<std::string>& lines, const Assessment& assessment) {
    Markup content = element("h1", {}, lines.front());
    for (std::size_t i = 1; i < lines.size(); ++i) content += element("p", {}, lines[i]);
    const std::string mood = assessment.findings.empty() ? "clean" : to_string(assessment.findings.front().severity);
    return element("header", {}, content + element("p", {{"class", "tally " + mood}}, tally_line(assessment)));
}

Markup page_footer(const Site& site) {
    std::string text = "Made by stepcheck " STEPCHECK_VERSION ".";
    if (!site.title.empty()) text += strfmt(" Judged by the profile of {}.", site.title);
    if (!site.helpdesk.empty()) text += " Help: " + site.helpdesk;
    return element("footer", {{"class", "faint"}}, text);
}

Markup launch_part(const Step& step) {
    if (step.planned_launch.empty()) return {};
    return titled_section("Launch", element("pre", {{"class", "fix"}}, step.planned_launch));
}

Markup software_part(const Report& report) {
    if (report.run.is_predicted()) return {};
    if (report.run.is_observed())
        return titled_section("Also seen", as_in_table([&](Output& out) { write_observations(out, report.run); }));
    return titled_section("Software", as_in_table([&](Output& out) { write_software_section(out, report); })) +
           titled_section("MPI", as_in_table([&](Output& out) { write_mpi_section(out, report); }));
}

Markup other_steps_part(const Report& report) {
    Markup tables;
    for (const Report& other : report.other_steps) tables += as_in_table([&](Output& out) { write_table(out, other); });
    return titled_section("Other steps", tables);
}

Markup main_part(const Report& report) {
    const Run& run = report.run;
    std::vector<Sketch> sketches;
    for (const int kind : kinds_to_draw(report))
        sketches.push_back(sketch_node(run, run.classes[kind], report.assessment, strfmt("kind-{}", kind + 1)));
    const Markup kinds = kinds_part(sketches, report);
    const Markup software = software_part(report);

    Markup content = launch_part(run.step) + findings_part(report.assessment, sketches);
    content += run.is_shell() ? software + kinds : kinds + software;
    return element("main", {}, content + other_checks_part(report.assessment) + other_steps_part(report));
}

}  // namespace

void write_html(Output& out, const Report& report) {
    const Run& run = report.run;
    std::vector<std::string> header = header_lines(run);
    if (run.is_shell()) header.front() = "The environment on " + run.snapshot.hosts.front().name;
    Markup head = built_in("head.html") + element("title", {}, "stepcheck: " + header.front());
    head += element("style", {}, built_in("page.css"));
    const Markup body = page_header(header, report.assessment) + main_part(report) + page_footer(run.site);
    out.raw("<!DOCTYPE html>\n");
    out.raw(element("html", {{"lang", "en"}}, element("head", {}, head) + element("body", {}, body)).html());
    out.raw("\n");
}

}  // namespace stepcheck
