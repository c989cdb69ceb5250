// What follows from the figures of a watched step.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "derive/run.h"
#include "model/activity.h"
#include "model/hardware.h"
#include "model/library_kinds.h"
#include "model/snapshot.h"

namespace stepcheck {

/// By then a program has had the time to read its input and to compile its kernels.
inline constexpr int start_up_seconds = 300;

/// In seconds, of the oldest rank.
int age_of(const NodeClass& node);

/// Whether the ranks may not yet be where they will stay, or use all that they will.
bool is_starting(const NodeClass& node);

bool has_ended(const Run& run);

/// The GPUs that are no rank's own and yet not idle.
std::vector<int> gcds_otherwise_busy(const NodeClass& node);

/// The paths of such libraries that any rank of the node has loaded.
std::vector<std::string> loaded_libraries(const NodeClass& node, Role role);

/// Null where the job may not open that GPU.
const GpuFigures* figures_of_gpu(const Host& host, int gcd);

/// The mean load of a rank's own GPUs.
std::optional<int> gpu_load_of(const NodeClass& node, const Host& host, int rank);

/// The power of the packages that hold these GPUs.
std::optional<int> watts_of(const Hardware& hardware, const Host& host, const std::vector<int>& gcds);

/// The median of a figure over the hosts of a kind that have it.
template <class Getter>
std::optional<int> usual_figure(const NodeClass& node, Getter figure_of) {
    std::vector<int> values;
    for (const Host* const host : node.hosts) {
        if (const std::optional<int> value = figure_of(*host)) values.push_back(*value);
    }
    return values.empty() ? std::nullopt : std::optional(median_of(std::move(values)));
}

}  // namespace stepcheck
