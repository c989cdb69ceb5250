#include "launch/edits.h"

#include "base/format.h"
#include "derive/resources.h"
#include "derive/software.h"
#include "plan/plan.h"
#include "plan/replan.h"
#include "slurm/srun_edit.h"

namespace stepcheck {
namespace {

/// For the one task of a node that starts all of its ranks.
Fix giving_task_all_cores(const NodeClass& node) {
    if (core_count(node.hardware, cpus_in_use(node)) >= node.resources.cores) return {};
    Fix edits{{Verb::drop_option, "-c", "srun"}, {Verb::drop_option, "--cpu-bind", "srun"}};
    for (const std::string& option : cores_options(node.resources.cores))
        edits.push_back({Verb::add_option, option, "srun"});
    return edits;
}

Fix dropping_wrapper(const Run& run, const NodeClass& node) {
    const std::string variable = variable_of_wrapper(run, node);
    if (variable.empty()) return {};
    if (all(node.ranks, [](const Rank& rank) { return rank.selector == Selector::exec; }))
        return {{Verb::unwrap, "stepcheck exec and its options"}};
    return {{Verb::unwrap, run.step.wrapper, variable}};
}

}  // namespace

Fix launch_edits(const Run& run, const NodeClass& node, const Launch& launch, bool wrapper_stays) {
    const std::string name = run.step.launcher == Launcher::pals ? "mpiexec" : to_string(run.step.launcher);
    Fix edits;
    if (run.step.launcher == Launcher::srun) {
        edits = edit_towards(launch.launcher, run.step, node.layout);
    } else if (!launch.launcher.empty()) {
        const std::string& unbinding = launch.launcher.back();
        if (run.step.launcher != Launcher::flux) edits = {{Verb::drop_option, option_name(unbinding), name}};
        edits.push_back({Verb::add_option, unbinding, name});
    }
    // srun takes its GPUs from the salloc, and refuses a second form of the count.
    if (has(launch.before, "salloc")) append(edits, dropping_gpu_counts());
    if (!launch.before.empty()) edits.push_back({Verb::wrap, join(launch.before, " "), name});
    if (wrapper_stays) return edits;
    append(edits, dropping_wrapper(run, node));
    if (!launch.wrapper.empty())
        edits.push_back({Verb::wrap, join(launch.wrapper, " "), node.image ? node.image->runner : ""});
    return edits;
}

Fix spawner_edits(const Run& run, const NodeClass& node, const Remedy& remedy) {
    Fix edits = run.step.launcher == Launcher::srun && sorted_set(node.hosts.front()->launcher_ranks).size() == 1
                    ? giving_task_all_cores(node)
                    : Fix{};
    const auto present = mapped(placements_of(node), [](const Placement& rank) { return rank.gcds; });
    const std::optional<Plan> plan = with_gpus_in_order(remedy.plan, present);
    const auto lists =
        mapped(plan.value_or(remedy.plan).ranks, [](const Placement& rank) { return to_string(rank.cpus); });
    edits.push_back({Verb::remark, strfmt("the program starts its ranks itself, so call os.sched_setaffinity first in "
                                          "each; by local rank, the CPUs are {}",
                                          join(lists, " "))});
    return edits;
}

Fix torchrun_edits(const Run& run, const NodeClass& node, const Remedy& remedy) {
    Fix edits = run.step.enclosing_tasks == 1 ? giving_task_all_cores(node) : Fix{};
    const PythonEnvironment* const python = python_of(node);
    const bool can_bind =
        python != nullptr && python->torch_build == TorchBuild::rocm && python_package(node, "torch") >= Version{2, 9};
    if (can_bind && remedy.resources.whole_node && node.ranks.size() == node.resources.gcds.size()) {
        edits.push_back({Verb::add_option, "--numa-binding=exclusive", "torchrun"});
    } else {
        append(edits, dropping_wrapper(run, node));
        edits.push_back({Verb::wrap,
                         strfmt("--no-python {} python", join(exec_words(remedy.resources, remedy.plan, false), " ")),
                         "torchrun's script"});
    }
    return edits;
}

Fix heterogeneous_edits(const Remedy& remedy) {
    return {{Verb::drop_option, "--cpu-bind", "srun"},
            {Verb::add_option, "--cpu-bind=none", "srun"},
            {Verb::wrap, join(exec_words(remedy.resources, remedy.plan, false), " "), "each program"}};
}

}  // namespace stepcheck
