#include "derive/visibility.h"

#include <cstdlib>

#include "base/format.h"

namespace stepcheck {
namespace {

using Why = DroppedEntry::Why;
/// The position, among the offered GPUs, that an entry names.
using Choice = tl::expected<int, Why>;

/// How one parser of a visibility variable behaves. Each ends the list at the first entry that it cannot use.
struct Dialect {
    Choice (*choose)(std::string_view entry, const std::vector<std::string>& uuids, const Version& hip);
    enum class Repeat { is_skipped, ends_list, loses_all } repeat;
    bool may_mix_kinds = true;  ///< Of entries: indices and UUIDs.
};

// Where the runtime did not load, it is taken to be a current one.
constexpr Version current_hip{7, 0, 0};
constexpr Version empty_means_none_from{5, 5, 0};
constexpr Version hip_reads_uuids_from{6, 2, 0};

Choice in_range(long index, const std::vector<std::string>& uuids) {
    if (index < 0 || index >= count_of(uuids)) return tl::unexpected(Why::out_of_range);
    return static_cast<int>(index);
}

/// ROCr trims an entry, and takes a C integer or the unique start of a UUID in either case.
Choice rocr_choice(std::string_view untrimmed, const std::vector<std::string>& uuids, const Version& /*hip*/) {
    const std::string entry = to_lower(trim(untrimmed));
    if (entry.empty()) return tl::unexpected(Why::blank);
    if (entry.starts_with("gpu-")) {
        const std::vector<int> matches = indices_where(uuids, [&](const std::string& uuid) {
            return entry.size() > 4 && uuid != "GPU-XX" && to_lower(uuid).starts_with(entry);
        });
        if (matches.size() == 1) return matches.front();
        return tl::unexpected(matches.empty() ? Why::no_such_uuid : Why::ambiguous_uuid);
    }
    char* end = nullptr;
    const auto index = static_cast<int>(std::strtol(entry.c_str(), &end, 0));  // ROCr narrows it too.
    if (*end != '\0') return tl::unexpected(Why::malformed);
    return in_range(index, uuids);
}

/// HIP takes a number in its plainest spelling, or the first GPU whose UUID starts with the entry.
Choice hip_choice(std::string_view entry, const std::vector<std::string>& uuids, const Version& hip) {
    if (entry.starts_with("GPU-") && hip >= hip_reads_uuids_from) {
        const std::vector<int> matches =
            indices_where(uuids, [&](const auto& uuid) { return uuid.starts_with(entry); });
        if (matches.empty()) return tl::unexpected(Why::no_such_uuid);
        return matches.front();
    }
    const std::optional<int> index = to_int(entry);
    if (!index || std::to_string(*index) != entry) return tl::unexpected(Why::malformed);
    return in_range(*index, uuids);
}

/// CUDA takes the number that an entry starts with, or the unique start of a UUID whose digits are in either case.
Choice cuda_choice(std::string_view entry, const std::vector<std::string>& uuids, const Version& /*cuda*/) {
    constexpr std::size_t whole_uuid = 40;
    if (entry.starts_with("GPU-")) return rocr_choice(entry.substr(0, whole_uuid), uuids, current_hip);
    const std::string text(entry);
    char* end = nullptr;
    const long index = std::strtol(text.c_str(), &end, 10);
    if (end == text.c_str()) return tl::unexpected(Why::malformed);
    return in_range(index, uuids);
}

constexpr Dialect rocr_dialect{rocr_choice, Dialect::Repeat::ends_list};
constexpr Dialect hip_dialect{hip_choice, Dialect::Repeat::is_skipped};
constexpr Dialect cuda_dialect{cuda_choice, Dialect::Repeat::loses_all, false};

void apply_filter(Filter& filter, std::string_view list, const Dialect& dialect, const Hardware& hardware,
                  const Version& hip) {
    const auto uuids = mapped(filter.offered, [&](int gcd) { return hardware.gpus[gcd].uuid; });
    std::vector<std::string> entries = split(list, ',');
    if (!entries.empty() && entries.back().empty()) entries.pop_back();
    bool ended = false;
    for (const std::string& entry : entries) {
        const bool is_alien = !dialect.may_mix_kinds && entry.starts_with("GPU-") != list.starts_with("GPU-");
        const Choice choice = is_alien ? tl::unexpected(Why::malformed) : dialect.choose(entry, uuids, hip);
        // ROCr throws at a blank entry, but reads no further once it has every GPU.
        const bool is_blank = !choice && choice.error() == Why::blank;
        if (is_blank && filter.kept.size() == filter.offered.size()) ended = true;
        if (is_blank && !ended) filter.kept.clear();
        if (ended) {
            filter.dropped.push_back({entry, Why::after_bad_entry});
        } else if (!choice) {
            filter.dropped.push_back({entry, choice.error()});
            ended = true;
        } else if (has(filter.kept, filter.offered[*choice])) {
            filter.dropped.push_back({entry, Why::repeated});
            ended = dialect.repeat != Dialect::Repeat::is_skipped;
            if (dialect.repeat == Dialect::Repeat::loses_all) filter.kept.clear();
        } else {
            filter.kept.push_back(filter.offered[*choice]);
        }
    }
}

/// The layer above ROCr reads one of two variables, and strips one pair of double quotes from it.
void add_hip_filter(Trace& trace, const Hardware& hardware, const Rank& rank, const Version& hip) {
    bool chosen = false;
    for (const char* const variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
        const std::optional<std::string> value = rank.variables.get(variable);
        if (!value) continue;
        if (chosen || (value->empty() && hip < empty_means_none_from)) {
            trace.ignored.emplace_back(variable);
            continue;
        }
        std::string_view list = *value;
        if (list.size() > 2 && list.starts_with('"') && list.ends_with('"')) list = list.substr(1, list.size() - 2);
        Filter filter{variable, *value, trace.result(), {}, {}};
        apply_filter(filter, list, hip_dialect, hardware, hip);
        trace.filters.push_back(std::move(filter));
        chosen = true;
    }
}

/// Both of CUDA's orders are by address where a node's GPUs are of one model. Any other order stops cuInit.
void add_cuda_filters(Trace& trace, const Hardware& hardware, const Rank& rank) {
    const std::string order = rank.variables.text("CUDA_DEVICE_ORDER");
    if (!order.empty() && order != "PCI_BUS_ID" && order != "FASTEST_FIRST") {
        trace.filters.push_back({"CUDA_DEVICE_ORDER", order, trace.openable, {}, {{order, Why::no_such_order}}});
    }
    if (const std::optional<std::string> value = rank.variables.get("CUDA_VISIBLE_DEVICES")) {
        Filter filter{"CUDA_VISIBLE_DEVICES", *value, trace.result(), {}, {}};
        apply_filter(filter, *value, cuda_dialect, hardware, Version{});
        trace.filters.push_back(std::move(filter));
    }
    for (const char* const variable : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
        if (rank.variables.has(variable)) trace.ignored.emplace_back(variable);
    }
}

}  // namespace

Trace trace_visibility(const Hardware& hardware, const Rank& rank) {
    const Version hip = rank.runtime ? rank.runtime->version : current_hip;
    Trace trace;
    trace.openable = without(numbers_below(count_of(hardware.gpus)), rank.denied_gcds);
    if (hardware.is_nvidias()) {
        add_cuda_filters(trace, hardware, rank);
        return trace;
    }
    if (const std::optional<std::string> value = rank.variables.get("ROCR_VISIBLE_DEVICES")) {
        Filter& filter = trace.filters.emplace_back(Filter{"ROCR_VISIBLE_DEVICES", *value, trace.openable, {}, {}});
        apply_filter(filter, *value, rocr_dialect, hardware, hip);
    }
    add_hip_filter(trace, hardware, rank, hip);
    if (rank.variables.has("GPU_DEVICE_ORDINAL")) trace.ignored.emplace_back("GPU_DEVICE_ORDINAL");
    return trace;
}

std::string describe(const DroppedEntry& dropped, const Filter& filter) {
    const int offered = count_of(filter.offered);
    switch (dropped.why) {
        case Why::out_of_range:
            if (offered == 0) return "is out of range: no GPU is left at this point";
            if (offered == 1) return "is out of range: the only GPU left at this point is number 0";
            return strfmt("is out of range: the GPUs left at this point are numbered 0-{}", offered - 1);
        case Why::repeated: return "repeats an earlier entry";
        case Why::no_such_uuid: return "is not the UUID of a GPU that is left at this point";
        case Why::ambiguous_uuid: return "fits the UUIDs of several GPUs";
        case Why::after_bad_entry: return "comes after an entry that ends the list";

        case Why::blank: return "is blank, which makes ROCr find no GPU, or abort if it was built with assertions";
        case Why::no_such_order: return "is neither FASTEST_FIRST nor PCI_BUS_ID";
        case Why::malformed: break;
    }
    return "is not an index or a UUID that this runtime reads";
}

std::string assignment_of(const Filter& filter) {
    return strfmt("{}={}", filter.variable, shorten(shell_word(filter.value), 60));
}

}  // namespace stepcheck
