#include "launch/relaunch.h"

#include "derive/mpi_identity.h"
#include "derive/resources.h"
#include "launch/launch_line.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

LaunchContext relaunch_context(const Run& run, const NodeClass& node) {
    const Step& step = run.step;
    LaunchContext context{
        step.launcher, run.site.form,     {}, step.nodes > 0 ? step.nodes : count_of(run.snapshot.hosts),
        step.size,     program_path(node)};
    context.spells_threads = all(run.classes, [&](const NodeClass& other) {
        return other.ranks.size() <= node.ranks.size() && other.hardware.cores.size() == node.hardware.cores.size() &&
               other.layout.allocation.job_cpu_count >= node.layout.allocation.job_cpu_count;
    });
    context.nic_policy = node.variables.get(nic_policy_variable).value_or(run.site.nic_policy);
    context.in_slurm_job = node.layout.allocation.job_cpu_count.has_value();
    if (step.launcher == Launcher::srun)
        context.srun = options_to_repeat(run.snapshot, node.layout, node.resources.whole_node);
    // Ranks that see all GPUs in a job that binds them have been given --gpu-bind=none, and `exec` needs it as well.
    if (node.use.any_chooses() && node.layout.allocation.gpu_count == count_of(node.hardware.gpus))
        context.srun = with_gpus_unbound(context.srun);
    return context;
}

}  // namespace

Fix relaunch(const Run& run, const NodeClass& node, const Plan& plan) {
    if (is_heterogeneous(run.step) || run.step.launcher == Launcher::torchrun) return {};
    Fix fix;
    // `exec` deals only the GPUs that it is shown, and masks are made for the GPUs in their own order.
    for (const Filter& filter : node.traces.front().filters) {
        const auto is_lost = [&](int gcd) { return has(filter.offered, gcd) && !has(filter.kept, gcd); };
        const bool reorders = plan.request.keeps_gpus && !std::ranges::is_sorted(filter.kept);
        if ((reorders || any(node.resources.gcds, is_lost)) && set_in_shell(run, node, filter))
            fix.push_back({Verb::unset, filter.variable});
    }
    const int threads = plan.request.threads.value_or(1);
    if (any(node.ranks, [&](const Rank& rank) { return requested_threads(rank) > threads; }))
        fix.push_back({Verb::set, "OMP_NUM_THREADS", std::to_string(threads)});
    fix.push_back({Verb::launch, launch_line(node.hardware, node.resources, plan, relaunch_context(run, node))});
    return fix;
}

}  // namespace stepcheck
