// Whether the visibility variables select what they were meant to.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/resources.h"
#include "derive/terms.h"

namespace stepcheck {
namespace {

using Why = DroppedEntry::Why;

/// The model only explains. Where the runtime answered otherwise, nothing is built on the model.
bool model_holds(const NodeClass& node, int rank) {
    return !node.gpus[rank] || node.gcds_of(rank) == node.traces[rank].result();
}

void describe_loss(Finding& finding, const NodeClass& node, const Filter& filter) {
    const DroppedEntry& dropped = filter.dropped.front();
    finding.evidence.push_back(strfmt("rank {} has {}, where '{}' {}", node.number_of(finding.ranks.front()),
                                      assignment_of(filter), shorten(dropped.entry, 40), describe(dropped, filter)));
    finding.evidence.push_back(
        strfmt("it is left with {}; 'stepcheck --trace' shows each step", gcd_words(node.hardware, filter.kept)));
}

/// Puts the gravest rank first, and returns how grave it is. Ranks for which `severity_of` gives nothing are fine.
template <class Grader>
std::optional<Finding> grade_ranks(const NodeClass& node, Grader severity_of) {
    std::optional<Finding> finding;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const std::optional<Severity> severity = severity_of(i);
        if (!severity) continue;
        if (!finding || (finding->severity == Severity::note && *severity != Severity::note))
            finding = Finding{*severity};
        if (*severity == Severity::note && finding->severity != Severity::note) continue;
        finding->ranks.insert(*severity > finding->severity ? finding->ranks.begin() : finding->ranks.end(), i);
        finding->severity = std::max(finding->severity, *severity);
    }
    return finding;
}

/// Whether the upper variable names something that it would have found, had the lower one not come first.
bool is_stacked(const NodeClass& node, int rank, const Trace& trace) {
    if (trace.filters.size() < 2 || trace.filters[0].kept.empty() || trace.filters[1].dropped.empty() ||
        hides_on_purpose(trace.filters[1])) {
        return false;
    }
    Rank alone = node.ranks[rank];
    alone.variables.erase(trace.filters[0].variable);
    return trace_visibility(node.hardware, alone).filters.back().dropped.size() < trace.filters[1].dropped.size();
}

Verdict visible_devices_stacked(const Run& run, const NodeClass& node) {
    if (!any(node.traces, [](const Trace& trace) { return trace.filters.size() > 1; })) return NotApplicable{};
    std::optional<Finding> finding = grade_ranks(node, [&](int i) -> std::optional<Severity> {
        if (!is_stacked(node, i, node.traces[i]) || !model_holds(node, i)) return std::nullopt;
        const Filter& upper = node.traces[i].filters[1];
        if (upper.kept.empty()) return Severity::error;
        // With nothing lost HIP is content, but PyTorch refuses a HIP_VISIBLE_DEVICES that is the longer list.
        const bool loses = upper.kept.size() < upper.offered.size();
        return loses || upper.variable == "HIP_VISIBLE_DEVICES" ? Severity::warning : Severity::note;
    });
    if (!finding) return Passed{};
    const Trace& trace = node.traces[finding->ranks.front()];
    const Filter& upper = trace.filters[1];
    finding->summary = strfmt("{} counts within what ROCR_VISIBLE_DEVICES leaves, and misses for {}", upper.variable,
                              share_of_ranks(node, finding->ranks));
    finding->evidence.push_back(strfmt("{} comes first, keeps {} and numbers from 0 again",
                                       assignment_of(trace.filters[0]),
                                       gcd_words(node.hardware, trace.filters[0].kept)));
    describe_loss(*finding, node, upper);
    if (set_in_shell(run, node, upper)) {
        finding->actions = unsetting({"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"});
    } else {
        finding->rebinding = Rebinding{};
    }
    return *finding;
}

const Filter* first_faulty_filter(const NodeClass& node, int rank, const Trace& trace) {
    for (const Filter& filter : trace.filters) {
        if (filter.offered.empty() || hides_on_purpose(filter)) break;
        const bool is_upper = &filter != trace.filters.data();
        if (!filter.dropped.empty() && !(is_upper && is_stacked(node, rank, trace))) return &filter;
    }
    return nullptr;
}

/// The list that was probably meant, as for "0-3" or "0, 1". Empty where that is not clear.
std::string intended_list(const Filter& filter) {
    std::string plain = filter.value;
    std::erase_if(plain, [](char c) { return contains("[]'\"", {&c, 1}); });
    std::replace_if(
        plain.begin(), plain.end(), [](char c) { return c == ' ' || c == ';'; }, ',');
    std::vector<int> indices;
    for (const std::string& entry : split(plain, ',')) {
        const Fact<CpuSet> range = CpuSet::parse(entry);
        if (!range) return "";
        for (const int index : range->members()) {
            if (index < count_of(filter.offered) && !has(indices, index)) indices.push_back(index);
        }
    }
    return join_numbers(indices);
}

/// A list that was meant for the whole node is often exported under several names. The others would miss next.
Fix unsetting_copies(const Run& run, const NodeClass& node, const Filter& faulty) {
    return unsetting(filtered(visibility_variables, [&](const std::string& name) {
        return name != faulty.variable && set_in_shell(run, node, {name, faulty.value, {}, {}, {}});
    }));
}

Verdict visible_devices_invalid(const Run& run, const NodeClass& node) {
    if (all(node.traces, [](const Trace& trace) { return trace.filters.empty() || trace.openable.empty(); }))
        return NotApplicable{};
    std::optional<Finding> finding = grade_ranks(node, [&](int i) -> std::optional<Severity> {
        const Filter* const filter = first_faulty_filter(node, i, node.traces[i]);
        if (filter == nullptr || !model_holds(node, i)) return std::nullopt;
        if (filter->kept.empty()) return Severity::error;
        const bool only_repeats =
            all(filter->dropped, [](const DroppedEntry& dropped) { return dropped.why == Why::repeated; });
        return only_repeats || filter->kept.size() == filter->offered.size() ? Severity::note : Severity::warning;
    });
    if (!finding) return Passed{};
    const int example = finding->ranks.front();
    const Filter& filter = *first_faulty_filter(node, example, node.traces[example]);
    finding->summary =
        strfmt("{} has an entry that selects nothing, for {}", filter.variable, share_of_ranks(node, finding->ranks));
    describe_loss(*finding, node, filter);
    // An index can be one that the node would have, were a GPU not missing.
    const int index = to_int(filter.dropped.front().entry).value_or(-1);
    const int devices = count_of(node.hardware.gpus) + std::max(count_of(node.hardware.driverless_gpus), 1);
    if (index < count_of(node.hardware.gpus) || index >= devices) finding->possible_causes = Ids{"local-rank-wrong"};
    if (!node.ranks[example].denied_gcds.empty() && filter.dropped.front().why == Why::out_of_range) {
        finding->evidence.push_back(strfmt("its device cgroup lets through only {}, and indices count within that",
                                           gcd_words(node.hardware, node.traces[example].openable)));
    }
    if (set_in_shell(run, node, filter)) {
        const std::string list = intended_list(filter);
        finding->actions = {{list.empty() ? Verb::unset : Verb::set, filter.variable, list}};
        append(finding->actions, unsetting_copies(run, node, filter));
    } else {
        finding->rebinding = Rebinding{};
    }
    return *finding;
}

Verdict visibility_unexplained(const Run& /*run*/, const NodeClass& node) {
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return !model_holds(node, i); });
    if (ranks.empty()) return Passed{};
    const int example = ranks.front();
    return Finding{
        .severity = Severity::note,
        .summary = "the runtime returned other GPUs than the variables select; the report shows the runtime's",
        .evidence = {strfmt("rank {} sees {}, where {} was expected", node.number_of(example),
                            gcd_words(node.hardware, node.gcds_of(example)),
                            gcd_words(node.hardware, node.traces[example].result()))},
        .ranks = ranks};
}

}  // namespace

std::vector<Check> visibility_checks() {
    using enum Need;
    return {
        {"visible-devices-stacked", visible_devices_stacked, {probing}, {"local-rank-wrong"}},
        {"visible-devices-invalid", visible_devices_invalid, {probing}, {"gpu-missing", "local-rank-wrong"}},
        {"visibility-unexplained",
         visibility_unexplained,
         {probing, a_gpu, seen_gpus},
         {"kfd-permission-denied", "gpu-none-visible", "rocm-too-old"}},
    };
}

}  // namespace stepcheck
