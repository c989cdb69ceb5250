#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// What is wanted of one node.
struct Request {
    int ranks = 1;
    std::optional<int> threads{};        ///< By default the most that keep every rank near its GPU.
    std::optional<int> gpus_per_rank{};  ///< By default an equal share, and at least one. Zero for a job without GPUs.
    std::optional<int> ranks_per_gpu{};  ///< Uses only as many GPUs as this takes.
    bool uses_siblings = false;          ///< Whether threads may share a core.
    /// Each rank goes on seeing all GPUs, and takes the one numbered like its local rank. Only its cores are chosen.
    bool keeps_gpus = false;
    STEPCHECK_RECORD(Request, ranks, threads, gpus_per_rank, ranks_per_gpu, uses_siblings, keeps_gpus)
};

struct Placement {
    CpuSet cpus;
    std::vector<int> gcds;  ///< The nearest first.
};

struct Plan {
    Request request;               ///< With `threads` and `gpus_per_rank` filled in.
    std::vector<Placement> ranks;  ///< In the order of their CPUs, or with `keeps_gpus` of their GPUs.
    bool uses_spare = false;
};

/// Why a request does not fit, and the nearest one that does.
struct Refusal {
    std::string reason;
    std::optional<Request> nearest;
};

/// Gives each rank CPUs of its own and spreads the ranks evenly over the GPUs. Within that, as few ranks as possible
/// are far from their GPUs, and each stays in one L3 group or NUMA domain if it can.
tl::expected<Plan, Refusal> make_plan(const Hardware& hardware, const Resources& resources, const Request& wanted);

/// The ways in which a binding can fall short, each as a count of ranks.
struct Flaws {
    int far = 0;
    int off_l3 = 0;  ///< Far ranks are among these.
    int straddling_numa = 0;
    int straddling_l3 = 0;
    int sharing_cores = 0;  ///< With an earlier rank.
};

Flaws count_flaws(const Hardware& hardware, const std::vector<Placement>& ranks);

/// Why a request cannot be met with this many GPUs, if it cannot.
std::optional<Refusal> refuse_gpus(int gpus, const Request& request);

/// An equal share of the GPUs, and at least one where there are any.
inline int usual_gpu_share(int gpus, int ranks) { return std::min(gpus, std::max(gpus / ranks, 1)); }

/// The reason, and on a second line the nearest request that fits.
std::string refusal_text(const Refusal& refusal, bool with_ranks);

}  // namespace stepcheck
