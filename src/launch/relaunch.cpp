#include "launch/relaunch.h"

#include "base/format.h"
#include "derive/mpi_identity.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "launch/edits.h"
#include "slurm/job_request.h"
#include "slurm/srun_edit.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// A step cannot ask for more GPUs a task than its job has.
Words for_fewer_gpus(Words options, const NodeClass& node, const Remedy& remedy) {
    for (std::string& option : options) {
        if (remedy.gpus && option.starts_with("--gpus-per-task="))
            option = strfmt("--gpus-per-task={}", std::max(*remedy.gpus / count_of(node.ranks), 1));
    }
    return options;
}

SrunOptions srun_options(const Run& run, const NodeClass& node, const Remedy& remedy) {
    const int cores = remedy.plan.request.threads.value_or(1);
    const bool grows = remedy.job == Remedy::Job::whole_node;
    const bool asks_by_count = !remedy.is_placed || (grows && run.step.made_own_allocation && remedy.resources.exact &&
                                                     cores * count_of(node.ranks) == remedy.resources.cores);
    Layout layout = node.layout;
    if (grows) layout.allocation.job_cpu_count = all_cpus(node.hardware).size();
    SrunOptions options = options_to_repeat(run.snapshot, layout, remedy.resources.whole_node && !asks_by_count);
    if (asks_by_count) options = with_cores(options, cores);
    if (remedy.gpus) options.gpus_per_node = remedy.gpus;
    options.kept = for_fewer_gpus(options.kept, node, remedy);
    return options;
}

LaunchContext relaunch_context(const Run& run, const NodeClass& node, const Remedy& remedy) {
    const Step& step = run.step;
    LaunchContext context{
        step.launcher, run.site.form,      {}, step.nodes > 0 ? step.nodes : count_of(run.snapshot.hosts),
        step.size,     program_words(node)};
    context.spells_threads = all(run.classes, [&](const NodeClass& other) {
        return other.ranks.size() <= node.ranks.size() && other.hardware.cores.size() == node.hardware.cores.size() &&
               other.layout.allocation.job_cpu_count >= node.layout.allocation.job_cpu_count;
    });
    context.nic_policy = node.variables.get(nic_policy_variable).value_or(run.site.nic_policy);
    context.in_slurm_job = node.layout.allocation.job_cpu_count.has_value();
    for (const std::string& name : visibility_variables) {
        const auto is_set = [&](const Rank& rank) { return rank.variables.has(name); };
        if (name != terms_of(node.hardware).variable && any(node.ranks, is_set)) context.second_filters.push_back(name);
    }
    if (step.launcher != Launcher::srun) return context;
    context.srun = srun_options(run, node, remedy);
    // Ranks that see all GPUs in a job that binds them have been given --gpu-bind=none, and `exec` needs it as well.
    if (node.use.any_chooses() && node.layout.allocation.gpu_count == count_of(node.hardware.gpus))
        context.srun = with_gpus_unbound(context.srun);
    // In Slurm 22.05 that option also shows a step the node's other GPUs, and ranks that have taken those keep them.
    if (node.use.any_chooses() && gpu_binding(step) == "none" && node.resources.whole_node &&
        count_of(node.resources.gcds) > node.layout.allocation.gpu_count && !remedy.gpus) {
        context.srun.inherits_gpu_binding = !has(context.srun.kept, "--gpu-bind=none");
        context.srun = with_gpus_unbound(context.srun);
    }
    // Under device cgroups `closest` hides the GPUs from each other.
    const bool is_confined = any(node.ranks, [](const Rank& rank) { return !rank.denied_gcds.empty(); });
    if (context.form == SrunForm::closest && is_confined) context.form = SrunForm::masks;
    // An image that is started with --cleanenv gets only what `exec` selects.
    if (node.image && node.traces.front().filters.empty()) context.form = SrunForm::exec;
    return context;
}

/// An srun that makes its own job has these options on its line.
Fix request_actions(const Run& run, const NodeClass& node, const Remedy& remedy) {
    Words options;
    if (remedy.job == Remedy::Job::whole_node) options = {"--exclusive"};
    if (remedy.job == Remedy::Job::more_cores)
        options = options_for_cores(run.step, node.layout, remedy.plan.request.threads.value_or(1));
    Fix fix;
    if (!run.step.made_own_allocation)
        fix = mapped(options, [](const std::string& option) { return Action{Verb::batch_option, option}; });
    if (remedy.gpus) append(fix, asking_for_gpus(run.step, node.layout, *remedy.gpus));
    return fix;
}

Fix variable_actions(const Run& run, const NodeClass& node, const Plan& plan) {
    Fix fix;
    // A wrapper deals only the GPUs that it is shown, and masks are made for the GPUs in their own order.
    for (const Filter& filter : node.traces.front().filters) {
        const auto is_lost = [&](int gcd) { return has(filter.offered, gcd) && !has(filter.kept, gcd); };
        const bool reorders = plan.request.keeps_gpus && !std::ranges::is_sorted(filter.kept);
        if ((reorders || any(node.resources.gcds, is_lost)) && set_in_shell(run, node, filter))
            fix.push_back({Verb::unset, filter.variable});
    }
    const int threads = plan.request.threads.value_or(1);
    if (any(node.ranks, [&](const Rank& rank) { return requested_threads(rank) > threads; }))
        fix.push_back({Verb::set, "OMP_NUM_THREADS", std::to_string(threads)});
    return fix;
}

bool keeps_present_gpus(const NodeClass& node, const Plan& plan) {
    const auto seen = mapped(numbers_below(count_of(node.ranks)), [&](int i) { return node.gcds_of(i); });
    return !plan.request.keeps_gpus && std::ranges::equal(plan.ranks, seen, {}, &Placement::gcds);
}

/// Slurm fills the cores in order, so ranks of this size stay within the L3 groups.
bool fits_l3_groups(const NodeClass& node, const Resources& resources, int cores) {
    return all(node.hardware.l3_groups,
               [&](const CpuSet& group) { return core_count(node.hardware, group & resources.cpus) % cores == 0; });
}

}  // namespace

std::string program_words(const NodeClass& node) {
    const std::string program = shell_word(program_path(node));
    return node.image ? strfmt("{} exec {} {}", node.image->runner, shell_word(node.image->path), program) : program;
}

Fix relaunch(const Run& run, const NodeClass& node, const Remedy& remedy) {
    Fix fix = flattened<Action>({request_actions(run, node, remedy), variable_actions(run, node, remedy.plan)});
    if (run.is_spawned()) return flattened<Action>({fix, spawner_edits(run, node, remedy)});
    if (run.step.launcher == Launcher::torchrun) return flattened<Action>({fix, torchrun_edits(run, node, remedy)});
    if (is_heterogeneous(run.step)) return flattened<Action>({fix, heterogeneous_edits(remedy)});

    LaunchContext context = relaunch_context(run, node, remedy);
    const bool has_wrapper = !variable_of_wrapper(run, node).empty();
    const bool keeps_gpus = has_wrapper && keeps_present_gpus(node, remedy.plan);
    const auto launch_by = [&](SrunForm form) {
        context.form = form;
        return make_launch(node.hardware, remedy.resources, remedy.plan, context, keeps_gpus);
    };
    const auto edits_for = [&](const Launch& launch) {
        const bool by_masks = !launch.launcher.empty() && contains(launch.launcher.back(), "_cpu:");
        return launch_edits(run, node, launch, keeps_gpus && by_masks && node.ranks[0].selector != Selector::exec);
    };
    Launch launch = launch_by(keeps_gpus && context.form == SrunForm::closest ? SrunForm::masks : context.form);
    // Where `closest` has just failed, it would fail again.
    const auto changes_line = [](const Action& edit) { return edit.verb != Verb::drop_option || edit.subject == "-m"; };
    if (context.form == SrunForm::closest && !any(edits_for(launch), changes_line)) launch = launch_by(SrunForm::masks);
    append(fix, edits_for(launch));
    fix.push_back({Verb::launch, launch.line()});
    return fix;
}

Fix relaunch_with_cores(const Run& run, const NodeClass& node, const Remedy& remedy) {
    const Request& request = remedy.plan.request;
    const int cores = request.threads.value_or(1);
    const bool is_alone = node.ranks.size() == 1;
    const bool has_same_ranks = all(run.classes, [&](const NodeClass& other) {
        return other.ranks.size() == node.ranks.size() && other.resources.cores >= node.resources.cores;
    });
    // New cores could be far from a GPU that is known to be the rank's.
    const bool gpus_can_stay = is_alone || !node.sees_gpus() || !wants_gpus(node) ||
                               node.use.is_assumed_for(numbers_below(count_of(node.ranks)));
    if (run.is_spawned() || !request_can_change(run.step, node.layout) || remedy.takes_threads_away ||
        remedy.takes_cores_away || !has_same_ranks || !gpus_can_stay || !variable_of_wrapper(run, node).empty() ||
        (request.uses_siblings && !is_alone) ||
        !(is_alone || fits_l3_groups(node, resources_of_larger_job(run, node), cores))) {
        return {};
    }
    LaunchContext context = relaunch_context(run, node, remedy);
    SrunOptions options = for_slurms_binding(context.srun, cores);
    if (is_alone && remedy.job == Remedy::Job::same && !has_one_thread_a_core(run.step)) options.for_cpus.pop_back();
    const Words gpu_options = for_fewer_gpus(present_gpu_options(run.step), node, remedy);
    if (!gpu_options.empty() && gpu_options.front().starts_with("--gpus-per-task")) options.gpus_per_node.reset();
    Launch launch{words_before_srun(options, context.nodes),
                  srun_words(options, context.nodes, context.total_ranks),
                  {},
                  context.program,
                  remedy.plan};
    append(launch.launcher, without(gpu_options, launch.launcher));
    return flattened<Action>(
        {request_actions(run, node, remedy), launch_edits(run, node, launch, true), {{Verb::launch, launch.line()}}});
}

}  // namespace stepcheck
