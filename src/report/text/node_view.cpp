#include "report/text/node_view.h"

#include "base/format.h"
#include "derive/device_use.h"
#include "derive/obstacle.h"
#include "derive/terms.h"
#include "plan/replan.h"
#include "report/text/activity_view.h"
#include "report/text/header.h"

namespace stepcheck {
namespace {

std::string nics_of(const Hardware& hardware, const std::vector<int>& gcds) {
    std::vector<std::string> names;
    for (const int gcd : gcds) {
        if (const Nic* const nic = nearest_nic(hardware, hardware.gpus[gcd])) names.push_back(nic->name);
    }
    names = sorted_set(names);
    return names.size() > 1 ? "several" : join(names, "");
}

/// The cells of a rank that do not depend on its number.
Row placement_cells(const NodeClass& node, int i, Footnotes& notes) {
    const Hardware& hardware = node.hardware;
    const Rank& rank = node.ranks[i];
    const std::vector<SeenGpu> gpus = or_empty(node.gpus[i]);
    const std::vector<int> gcds = node.gcds_of(i);
    const std::optional<int> device = node.use.devices[i];
    const std::optional<std::string> selection = rank.variables.get(terms_of(hardware).variable);
    return {{notes.cell(to_string(rank.cpus))},
            {notes.cell(number_ranges(cores_of(hardware, rank.cpus)))},
            {notes.cell(number_ranges(l3_groups_of(hardware, rank.cpus)), 7)},
            {notes.cell(number_ranges(numa_domains_of(hardware, rank.cpus)), 7)},
            {selection ? notes.cell(selection->empty() ? "(empty)" : *selection, 20) : ""},
            {number_ranges(numbers_below(count_of(gpus)))},
            {notes.cell(ordered_ranges(gcds), 11)},
            {device ? std::to_string(gcds[*device]) : ""},
            {device || gpus.size() == 1 ? to_string(gpus[device.value_or(0)].pci)
             : gpus.empty()             ? ""
                                        : "see below"},
            {nics_of(hardware, node.used_by(i))},
            distance_cell(node, i)};
}

std::vector<std::string> texts_of(const Row& row) {
    return mapped(row, [](const Span& cell) { return cell.text; });
}

std::vector<std::string> placement_of(const NodeClass& node, int i) {
    Footnotes notes;
    std::vector<std::string> texts = texts_of(placement_cells(node, i, notes));
    texts.push_back(to_string(node.ranks[i].cpus));
    return texts;
}

void write_ranks(Output& out, const NodeClass& node, const std::vector<int>& positions) {
    const Host& host = *node.hosts.front();
    const auto numbers = [](const std::vector<int>& all_numbers, const std::vector<int>& alike) {
        return all_numbers.empty() ? ""
                                   : shorten(number_ranges(mapped(alike, [&](int i) { return all_numbers[i]; })), 24);
    };
    // Neighbours that are placed alike, as unbound ranks are, share a row.
    std::vector<std::vector<int>> groups;
    for (const int i : positions) {
        if (groups.empty() || placement_of(node, i) != placement_of(node, groups.back().back())) groups.emplace_back();
        groups.back().push_back(i);
    }
    Footnotes notes;
    std::vector<Row> rows;
    for (const std::vector<int>& alike : groups) {
        Row& row = rows.emplace_back(Row{{numbers(host.ranks, alike)}, {numbers(host.launcher_ranks, alike)}});
        append(row, placement_cells(node, alike.front(), notes));
    }
    constexpr int cpus_column = 2;
    if (all(rows, [](const Row& row) { return row[cpus_column].text == row[cpus_column + 1].text; })) {
        for (Row& row : rows) row[cpus_column].text.clear();
    }
    const Terms terms = terms_of(node.hardware);
    out.table({">RANK", ">TASK", "CPUS", "CORES", ">L3", ">NUMA", terms.variable, ">" + to_string(terms.runtime),
               ">" + terms.device, ">USES", "BUS ID", "NIC", "GPU IS"},
              rows);
    notes.write(out);
    if (node.use.any_chooses()) out.paragraph({{"USES: ", Style::dim}}, device_rule_words(node.use), 2);
}

void write_threads(Output& out, const NodeClass& node, const std::vector<int>& positions) {
    bool titled = false;
    for (const int i : positions) {
        const Fact<Team>& team = node.ranks[i].team;
        if (!team || team->pinned.empty()) continue;
        if (!std::exchange(titled, true)) out.line("RANK  OPENMP THREADS IN ORDER, AS PLACE:CPUS", Style::bold);
        const auto words = mapped(team->pinned, [](const Thread& thread) {
            return strfmt("{}:{}", thread.place < 0 ? "-" : std::to_string(thread.place), thread.cpus);
        });
        out.paragraph({{strfmt("{:>4}  ", node.number_of(i))}}, join(words, " "), 6);
    }
}

std::string xgmi_peers(const Run& run, const NodeClass& node, int gcd) {
    const Hardware& hardware = node.hardware;
    if (node.is_hidden(gcd) && hardware.gpus[gcd].vendor == Vendor::amd && !run.is_plan()) return "unknown";
    std::vector<int> peers;
    for (const GpuLink& link : hardware.links) {
        if (link.from == gcd || link.to == gcd) peers.push_back(link.from + link.to - gcd);
    }
    return number_ranges(peers);
}

/// Whether the rows of the ranks name every GPU of the node, and nothing is wrong with their place.
bool ranks_say_enough(const Report& report, const NodeClass& node) {
    const auto used = mapped(placements_of(node), [](const Placement& rank) { return rank.gcds; });
    const auto is_at_issue = [](const Finding& finding) {
        return finding.is_of_binding || finding.severity != Severity::note;
    };
    return !report.shows_trace && node.hardware.gpus.size() > 1 && !any(report.assessment.findings, is_at_issue) &&
           all(used, [](const std::vector<int>& gcds) { return gcds.size() == 1; }) &&
           sorted_set(used).size() == node.hardware.gpus.size();
}

void write_gpus(Output& out, const Run& run, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    const std::vector<int>& used_mib = node.hosts.front()->gpu_used_mib;
    const bool has_packages =
        sorted_set(mapped(hardware.gpus, [](const Gpu& gpu) { return gpu.package; })).size() < hardware.gpus.size();
    const std::vector<int> own = node.resources.gcds;
    const bool partitioned = any(hardware.gpus, [](const Gpu& gpu) { return gpu.partition > 0; });
    Footnotes notes;
    std::vector<Row> rows;
    // The partitions of a device differ only in their numbers, and share a row.
    for (int first = 0; first < count_of(hardware.gpus);) {
        const Gpu& gpu = hardware.gpus[first];
        std::vector<int> gcds;
        int used = -1;
        for (; first < count_of(hardware.gpus) && (gcds.empty() || hardware.gpus[first].partition > 0); ++first) {
            gcds.push_back(first);
            if (!used_mib.empty()) used = std::max(used, used_mib[first]);
        }
        const int owned = count_of(indices_where(gcds, [&](int gcd) { return has(own, gcd); }));
        const Span ownership =
            owned == 0 ? Span{"no", Style::dim} : Span{owned == count_of(gcds) ? "yes" : "some", Style::good};
        rows.push_back(
            {{number_ranges(gcds)},
             own.size() == hardware.gpus.size() ? Span{} : ownership,
             {gpu.pci == PciAddress{} ? "hidden" : to_string(gpu.pci)},
             {partitioned ? number_ranges(mapped(gcds, [&](int gcd) { return hardware.gpus[gcd].partition; })) : ""},
             {shorten(gpu.model, 24)},
             {gpu.gfx},
             {!has_packages     ? ""
              : gpu.package < 0 ? "unknown"
                                : std::to_string(gpu.package)},
             {number_ranges(numa_domains_of(hardware, gpu.nearest_cpus))},
             {notes.cell(number_ranges(cores_of(hardware, gpu.nearest_cpus)))},
             {nics_of(hardware, gcds)},
             {notes.cell(xgmi_peers(run, node, gcds.front()))},
             {used < 0 ? "" : strfmt("{} MiB", used)}});
    }
    out.line();
    out.table({">" + terms_of(hardware).device, "YOURS", "BUS ID", "PARTS", "MODEL", "GFX", ">PACKAGE", ">NUMA",
               "CORES", "NIC", "XGMI TO", ">IN USE"},
              rows);
    notes.write(out);
}

}  // namespace

void write_node(Output& out, const Report& report, const NodeClass& node, const NodeClass* usual) {
    if (report.run.is_observed()) return write_activity(out, report.run, node, usual);
    std::vector<int> positions = numbers_below(count_of(node.ranks));
    if (usual != nullptr && usual->ranks.size() == node.ranks.size()) {
        std::erase_if(positions, [&](int i) {
            return placement_of(node, i) == placement_of(*usual, i) && node.ranks[i].team == usual->ranks[i].team;
        });
    }
    const bool new_hardware = usual == nullptr || &usual->hardware != &node.hardware;
    if (usual != nullptr && gpu_summary(node.hardware) != gpu_summary(usual->hardware))
        out.line(gpu_summary(node.hardware));
    if (positions.empty()) {
        out.line(strfmt("ranks are placed as on the first kind of node; it differs in its {}",
                        new_hardware                         ? "hardware"
                        : &usual->software != &node.software ? "software"
                                                             : "runtime or allocation"),
                 Style::dim);
        return;
    }
    write_ranks(out, node, positions);
    if (positions.size() < node.ranks.size())
        out.line("its other ranks are placed as on the first kind of node", Style::dim);
    write_threads(out, node, positions);
    if (!node.sees_gpus()) out.paragraph({{"No GPU: "}}, obstacle_of(node, 0).words, 2);
    const bool shows_gpus =
        usual == nullptr || (new_hardware && node.hardware.gpus.size() != usual->hardware.gpus.size());
    if (shows_gpus && !node.hardware.gpus.empty() && !ranks_say_enough(report, node)) write_gpus(out, report.run, node);
}

void write_ranks_table(Output& out, const NodeClass& node) {
    write_ranks(out, node, numbers_below(count_of(node.ranks)));
}

}  // namespace stepcheck
