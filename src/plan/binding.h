#pragma once

#include <optional>
#include <vector>

#include "plan/plan.h"

namespace stepcheck {

/// What `stepcheck exec` changes in one rank.
struct Binding {
    std::optional<CpuSet> cpus;  ///< Nothing where the launcher's mask stays.
    std::vector<int> gcds;       ///< None where the variables that select GPUs stay as they are.
    bool operator==(const Binding&) const = default;
};

/// Binds all ranks of a node, each by its own request, whose `ranks` is not read. The launcher's CPU binding is kept if
/// there is one. Otherwise the CPUs that the ranks share are planned. GPUs are dealt from those that any rank was
/// given. Ranks that keep their GPUs trade the launcher's CPUs among themselves instead.
tl::expected<std::vector<Binding>, Refusal> bind_ranks(const Hardware& hardware, Layout layout, const Site& site,
                                                       std::vector<Request> requests);

/// The first rank's CPUs, and the GPUs that the ranks see between them.
Resources pooled_resources(const Hardware& hardware, const Layout& layout, const Site& site);

/// The refusal where the ranks see more GPUs than the step has.
std::optional<Refusal> refuse_unnamed_gpus(const Layout& layout, const Resources& resources);

/// The plan for `request.ranks` ranks that are all like this one. Without a number of threads, each has as many as stay
/// near the GPUs, or those that the rank's variables ask for if they fit.
tl::expected<Plan, Refusal> plan_alike(const Hardware& hardware, const Resources& resources, const Rank& rank,
                                       Request request);

/// OMP_NUM_THREADS, or else SLURM_CPUS_PER_TASK.
std::optional<int> threads_in_variables(const Rank& rank);

/// The variables that make a rank see these GCDs, in this order.
Environment selecting_variables(const Hardware& hardware, const std::vector<int>& gcds,
                                const std::vector<int>& denied_gcds);

}  // namespace stepcheck
