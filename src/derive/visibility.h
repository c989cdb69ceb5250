#pragma once

#include <string>
#include <vector>

#include "model/hardware.h"
#include "model/rank.h"

namespace stepcheck {

inline const std::vector<std::string> visibility_variables{"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                                           "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

/// An entry of a visibility variable that selected nothing.
struct DroppedEntry {
    enum class Why {
        out_of_range,
        repeated,
        malformed,
        no_such_uuid,
        ambiguous_uuid,
        after_bad_entry,
        blank,
        no_such_order
    };
    std::string entry;
    Why why = Why::malformed;
};

/// One variable's effect on the GPUs that reached it.
struct Filter {
    std::string variable;
    std::string value;
    std::vector<int> offered;  ///< GCDs. The variable's indices count within this list.
    std::vector<int> kept;
    std::vector<DroppedEntry> dropped;
};

/// A model of which GPUs a rank sees. It explains what the runtime returned, and never stands in for that.
struct Trace {
    std::vector<int> openable;         ///< The GCDs that the device cgroup lets through.
    std::vector<Filter> filters;       ///< In the order in which they apply.
    std::vector<std::string> ignored;  ///< Variables that are set, and that this runtime does not read.

    /// The GCDs that are left, by HIP index.
    const std::vector<int>& result() const { return filters.empty() ? openable : filters.back().kept; }
};

Trace trace_visibility(const Hardware& hardware, const Rank& rank);

/// Whether it is one of the usual ways to switch GPUs off on purpose. Flux sets -1 in a job that has none.
inline bool hides_on_purpose(const Filter& filter) { return filter.value == "-1" || filter.value == "NoDevFiles"; }

/// Why an entry was dropped, in words that fit after it.
std::string describe(const DroppedEntry& dropped, const Filter& filter);

/// NAME=VALUE.
std::string assignment_of(const Filter& filter);

}  // namespace stepcheck
