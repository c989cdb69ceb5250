#include "check/binding/crowding.h"

#include "base/cpu_set.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/locality.h"
#include "derive/run.h"
#include "fix/action.h"
#include "model/activity.h"
#include "model/rank.h"
#include "model/snapshot.h"
#include "plan/plan.h"
#include "plan/unlike_ranks.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// The figures of some ranks of one host, together.
struct Demand {
    int threads = 0;
    int most_threads = 0;
    CpuSet cpus;
    int wait_percent = 0;
    int wait_percent_ever = 0;

    /// One thread too many waits for 100 % in all. What has not lasted is a burst.
    bool is_crowded() const { return threads > cpus.size() && wait_percent >= 50 && wait_percent_ever >= 25; }
};

Demand demand_of(const Host& host, const std::vector<int>& ranks) {
    Demand demand;
    for (const int i : ranks) {
        const RankFigures& rank = host.activity->ranks[i];
        demand.threads += rank.busy_threads.value_or(0);
        demand.most_threads = std::max(demand.most_threads, rank.busy_threads.value_or(0));
        demand.cpus |= rank.busy_cpus;
        demand.wait_percent += rank.wait_percent;
        demand.wait_percent_ever += rank.wait_percent_ever;
    }
    return demand;
}

Finding crowding_finding(const NodeClass& node, const Host& host, const std::vector<int>& ranks) {
    const Demand demand = demand_of(host, ranks);
    const bool is_one = ranks.size() == 1;
    Finding finding{
        .summary = is_one ? "ranks have more busy threads than CPUs, and wait for them"
                          : "ranks share cores, and wait for each other",
        .evidence = {strfmt("{} on {} {} {} busy threads on {} ({}); together they wait for {} % of one CPU's time",
                            numbered("rank", mapped(ranks, [&](int i) { return host.ranks[i]; })), host.name,
                            agree(ranks.size(), "has", "have"), demand.threads, counted(demand.cpus.size(), "CPU"),
                            shorten(to_string(demand.cpus), 40), demand.wait_percent)}};
    const Rank& rank = node.ranks[ranks.front()];
    // OpenMP pins the main thread, and all that starts later inherits its one place.
    const auto pinning = filtered(
        std::vector<std::string>{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"}, [&](const std::string& name) {
            return rank.variables.has(name) && to_lower(rank.variables.text("OMP_PROC_BIND")) != "false";
        });
    if (is_one && !pinning.empty() && core_count(node.hardware, demand.cpus) == 1 &&
        cpus_per_task(rank.variables) > demand.cpus.size()) {
        finding.evidence.push_back(
            strfmt("with {} set, threads and workers inherit the one core of the main thread", join(pinning, " and ")));
        finding.actions = unsetting(pinning);
        return finding;
    }
    const bool has_workers = host.activity->ranks[ranks.front()].workers > 0;
    finding.actions = {{Verb::remark, strfmt("keep each rank to {}: lower {}",
                                             counted(std::max(demand.cpus.size() / count_of(ranks), 1), "busy thread"),
                                             has_workers ? "the data loader's num_workers, or OMP_NUM_THREADS"
                                                         : "OMP_NUM_THREADS, or the program's own number of threads")}};
    const auto is_cure = [&node, threads = demand.most_threads](const Plan& plan) {
        return plan.request.threads >= threads &&
               (plan.request.uses_siblings || count_flaws(node.hardware, plan.ranks).sharing_cores == 0);
    };
    finding.rebinding = Rebinding{.lack = Lack::cores, .threads = demand.most_threads, .is_cured_by = is_cure};
    return finding;
}

}  // namespace

Verdict judge_crowding(const NodeClass& node, const std::vector<std::vector<int>>& groups) {
    std::optional<Finding> finding;
    for (const Host* const host : node.hosts) {
        for (const std::vector<int>& ranks : groups) {
            if (!demand_of(*host, ranks).is_crowded()) continue;
            if (!finding) finding = crowding_finding(node, *host, ranks);
            append(finding->ranks, without(ranks, finding->ranks));
            if (finding->only_hosts.empty() || finding->only_hosts.back() != host) finding->only_hosts.push_back(host);
        }
    }
    if (finding) return *finding;
    const bool has_times =
        any(node.hosts.front()->activity->ranks, [](const RankFigures& rank) { return rank.busy_threads.has_value(); });
    return has_times ? Verdict{Passed{}} : NotChecked{"the kernel keeps no waiting times for threads"};
}

}  // namespace stepcheck
