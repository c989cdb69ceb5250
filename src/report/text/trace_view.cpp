#include "report/text/trace_view.h"

#include "base/format.h"
#include "derive/terms.h"

namespace stepcheck {
namespace {

struct TraceLine {
    std::string stage;
    std::string effect;
    Style style = Style::plain;
    bool operator==(const TraceLine&) const = default;
};

std::string renumbering(const Terms& terms, const std::vector<int>& gcds) {
    if (gcds.empty()) return "no GPU";
    if (gcds.size() > 1 && gcds == numbers_below(count_of(gcds)))
        return strfmt("{0}s {1} as {1}", terms.device, number_ranges(gcds));
    return join(
        mapped(numbers_below(count_of(gcds)), [&](int i) { return strfmt("{} {} as {}", terms.device, gcds[i], i); }),
        ", ");
}

void add_runtime_lines(std::vector<TraceLine>& lines, const NodeClass& node, int i, const Trace& trace) {
    const Terms terms = terms_of(node.hardware);
    const std::string api = to_string(node.ranks[i].runtime ? node.ranks[i].runtime->api : terms.runtime);
    if (!node.gpus[i]) {
        lines.push_back({api, "gave no answer: " + node.gpus[i].error().reason, Style::warning});
        return;
    }
    int index = 0;
    const auto devices = mapped(*node.gpus[i], [&](const SeenGpu& gpu) {
        return strfmt("device {} is {}{}", index++, gpu.gcd < 0 ? "" : strfmt("{} {} at ", terms.device, gpu.gcd),
                      gpu.pci);
    });
    lines.push_back({api, devices.empty() ? "has no device" : join(devices, ", ")});
    if (node.gcds_of(i) != trace.result()) {
        lines.push_back({"", "that is not what the steps above predict; believe the runtime", Style::warning});
    }
}

std::vector<TraceLine> trace_lines(const NodeClass& node, int i) {
    constexpr int most_dropped_shown = 8;
    const Rank& rank = node.ranks[i];
    const Trace& trace = node.traces[i];
    const Terms terms = terms_of(node.hardware);
    std::vector<TraceLine> lines{
        {"node", "has " + gcd_words(node.hardware, numbers_below(count_of(node.hardware.gpus)))},
        {"device cgroup", rank.denied_gcds.empty() ? "hides nothing" : "keeps " + renumbering(terms, trace.openable)}};
    if (!rank.variables.has(terms.variable)) lines.push_back({terms.variable, "is unset"});
    for (const Filter& filter : trace.filters) {
        lines.push_back({filter.variable, strfmt("is {}, and keeps {}", shell_word(shorten(filter.value, 200)),
                                                 renumbering(terms, filter.kept))});
        for (int k = 0; k < std::min(count_of(filter.dropped), most_dropped_shown); ++k) {
            const DroppedEntry& dropped = filter.dropped[k];
            lines.push_back({"  dropped", strfmt("'{}' {}", shorten(dropped.entry, 40), describe(dropped, filter)),
                             Style::warning});
        }
        if (const int more = count_of(filter.dropped) - most_dropped_shown; more > 0) {
            lines.push_back({"  dropped", strfmt("{} more after those", more), Style::warning});
        }
    }
    for (const std::string& variable : trace.ignored)
        lines.push_back({variable, "is set, and this runtime does not read it here"});
    add_runtime_lines(lines, node, i, trace);
    if (const std::optional<int> device = node.use.devices[i]) {
        lines.push_back(
            {"program", strfmt("{} device {}, which is {}", node.use.basis.empty() ? "is assumed to take" : "takes",
                               *device, gcd_words(node.hardware, node.used_by(i)))});
    }
    return lines;
}

}  // namespace

void write_trace(Output& out, const NodeClass& node) {
    std::vector<std::pair<std::vector<TraceLine>, std::vector<int>>> groups;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const std::vector<TraceLine> lines = trace_lines(node, i);
        auto group =
            std::find_if(groups.begin(), groups.end(), [&](const auto& other) { return other.first == lines; });
        if (group == groups.end()) group = groups.insert(groups.end(), {lines, {}});
        group->second.push_back(node.number_of(i));
    }
    for (const auto& [lines, ranks] : groups) {
        out.line();
        out.line(numbered("rank", ranks), Style::bold);
        for (const TraceLine& line : lines)
            out.paragraph({{strfmt("  {:<22}", line.stage), line.style}}, line.effect, 24);
    }
}

void write_trace_moral(Output& out, const Hardware& hardware) {
    out.line();
    out.paragraph(
        {},
        strfmt("Each step numbers the GPUs that it keeps from 0 again. So a rank with one GPU always calls it device 0 "
               "(RT_GPU_ID 0), whichever it is. To tell GPUs apart, compare the {} or the bus ID.",
               terms_of(hardware).device),
        0);
}

}  // namespace stepcheck
