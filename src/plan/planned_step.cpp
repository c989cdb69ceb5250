#include "plan/planned_step.h"

#include "plan/binding.h"

namespace stepcheck {

Snapshot planned_step(const Hardware& hardware, const Resources& resources, const Plan& plan, const Site& site) {
    std::vector<int> granted = resources.gcds;
    if (plan.request.ranks_per_gpu) {
        granted.clear();
        for (const Placement& placement : plan.ranks) append(granted, placement.gcds);
    }
    std::vector<int> denied = without(numbers_below(count_of(hardware.gpus)), granted);

    Layout layout;
    layout.allocation.cpuset = resources.cpus | resources.spare;
    layout.expected_ranks = plan.request.ranks;
    for (const Placement& placement : plan.ranks) {
        Rank& rank = layout.ranks.emplace_back();
        rank.local_id = count_of(layout.ranks) - 1;
        rank.cpus = placement.cpus;
        rank.team = Team{plan.request.threads.value_or(1), {}};
        rank.denied_gcds = denied;
        const std::vector<int> seen = plan.request.keeps_gpus ? sorted_set(granted) : placement.gcds;
        rank.variables = selecting_variables(hardware, seen, denied);
        rank.devices = mapped(seen, [&](int gcd) { return runtime_device(hardware.gpus[gcd]); });
    }
    Snapshot snapshot;
    snapshot.origin = Origin::planned;
    snapshot.step.launcher = site.launcher;
    snapshot.step.size = plan.request.ranks;
    snapshot.step.nodes = 1;
    if (plan.request.keeps_gpus) snapshot.step.device = DeviceRule::local_rank;
    snapshot.site = site;
    snapshot.hardware = {hardware};
    snapshot.software.emplace_back();
    snapshot.layouts = {layout};
    Host& host = snapshot.hosts.emplace_back();
    host.name = "each node";
    host.ranks = numbers_below(plan.request.ranks);
    return snapshot;
}

}  // namespace stepcheck
