#include "derive/activity.h"

#include "base/fact.h"
#include "base/lists.h"
#include "derive/resources.h"
#include "derive/run.h"
#include "model/activity.h"
#include "model/hardware.h"
#include "model/library_kinds.h"
#include "model/rank.h"
#include "model/snapshot.h"

namespace stepcheck {
namespace {

/// A stream of HIP takes 140 MiB, and a program may open one on GPU 0 before it chooses its own.
bool has_settled(const NodeClass& node, const Host& host, int rank) {
    const int idle_mib = node.hardware.is_nvidias() ? most_context_mib : 192;
    return host.activity->ranks[rank].gpu_mib >= idle_mib || gpu_load_of(node, host, rank) > 0;
}

bool has_begun(const NodeClass& node, const Host& host) {
    constexpr int least_cpu_percent = 25;
    if (!wants_gpus(node) || node.gap_in_gpus())
        return any(host.activity->ranks,
                   [](const RankFigures& rank) { return rank.cpu_percent + rank.wait_percent >= least_cpu_percent; });
    return all(numbers_below(count_of(node.ranks)), [&](int i) { return has_settled(node, host, i); });
}

}  // namespace

int age_of(const NodeClass& node) {
    return std::ranges::max(mapped(node.hosts, [](const Host* host) { return host->activity->age; }));
}

bool is_starting(const NodeClass& node) {
    return age_of(node) < start_up_seconds &&
           !any(node.hosts, [&](const Host* host) { return has_begun(node, *host); });
}

bool has_ended(const Run& run) {
    return run.step.watch->exit_status ||
           all(run.snapshot.hosts, [](const Host& host) { return host.activity->has_ended; });
}

std::vector<int> gcds_otherwise_busy(const NodeClass& node) {
    std::vector<int> gcds = node.layout.allocation.gcds_of_others;
    for (const Rank& rank : node.ranks) {
        if (rank.sighting) append(gcds, or_empty(rank.sighting->gpus).touched());
    }
    return filtered(sorted_set(gcds), [&](int gcd) { return has(node.resources.gcds, gcd); });
}

std::vector<std::string> loaded_libraries(const NodeClass& node, Role role) {
    return sorted_set(flattened(
        mapped(node.ranks, [&](const Rank& rank) { return libraries_for(role, or_empty(rank.sighting->libraries)); })));
}

const GpuFigures* figures_of_gpu(const Host& host, int gcd) {
    return find_by(host.activity->gpus, &GpuFigures::gcd, gcd);
}

std::optional<int> gpu_load_of(const NodeClass& node, const Host& host, int rank) {
    const std::vector<int>& own = or_empty(node.ranks[rank].sighting->gpus).own;
    int sum = 0;
    for (const int gcd : own) {
        const GpuFigures* const gpu = figures_of_gpu(host, gcd);
        if (gpu == nullptr || !gpu->load_percent) return std::nullopt;
        sum += *gpu->load_percent;
    }
    return own.empty() ? std::nullopt : std::optional(sum / count_of(own));
}

std::optional<int> watts_of(const Hardware& hardware, const Host& host, const std::vector<int>& gcds) {
    std::optional<int> watts;
    for (const GpuFigures& gpu : host.activity->gpus) {
        const int package = hardware.gpus[gpu.gcd].package;
        const auto is_in_it = [&](int gcd) {
            return gcd == gpu.gcd || (package >= 0 && hardware.gpus[gcd].package == package);
        };
        if (gpu.watts && any(gcds, is_in_it)) watts = watts.value_or(0) + *gpu.watts;
    }
    return watts;
}

}  // namespace stepcheck
