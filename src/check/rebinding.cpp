#include "check/rebinding.h"

#include "base/format.h"
#include "check/wording.h"
#include "launch/relaunch.h"
#include "plan/replan.h"

namespace stepcheck {

void add_rebinding_fix(Finding& finding, const Run& run, const NodeClass& node) {
    const Rebinding wanted = finding.rebinding.value_or(Rebinding{});
    const Resources resources = resources_of(run, node);
    const std::optional<Plan> plan = replan(node, resources, wanted.threads);
    if (!plan) return;
    if (run.step.variables.has("SLURM_HET_SIZE") || run.step.launcher == Launcher::torchrun) {
        finding.evidence.emplace_back(
            "one line cannot restate this launch: have the launcher bind nothing, and put "
            "'stepcheck exec --' before each program");
        return;
    }
    if (run.step.made_own_allocation)
        finding.evidence.emplace_back("add your own options for time and memory to the fix");
    std::vector<std::string> lines = split(finding.fix, '\n');
    // `exec` deals only the GPUs that it is shown.
    for (const Filter& filter : trace_visibility(node.hardware, node.ranks.front()).filters) {
        const bool narrows =
            any(resources.gcds, [&](int gcd) { return has(filter.offered, gcd) && !has(filter.kept, gcd); });
        if (narrows && set_in_shell(run, node, filter)) lines.push_back("unset " + filter.variable);
    }
    const int threads = plan->request.threads.value_or(1);
    if (any(node.ranks, [&](const Rank& rank) { return requested_threads(rank) > threads; })) {
        lines.push_back(strfmt("export OMP_NUM_THREADS={}", threads));
    }
    lines.push_back(launch_line(node.hardware, resources, *plan, relaunch_context(run, node, resources)));
    finding.fix = join(lines, "\n");
}

}  // namespace stepcheck
