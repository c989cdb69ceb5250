#include "lint/predicted_step.h"

#include "base/environment.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/version.h"
#include "derive/resources.h"
#include "derive/visibility.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "lint/shell/values.h"
#include "lint/slurm_model.h"
#include "lint/task.h"
#include "model/app.h"
#include "model/hardware.h"
#include "model/rank.h"
#include "model/site.h"
#include "model/snapshot.h"
#include "slurm/releases.h"
#include "snapshot/fold.h"

namespace stepcheck {
namespace {

/// Those of Slurm's variables that the checks and the fixes read.
Environment variables_for(const OptionSet& options, const Version& slurm) {
    Environment variables;
    for (const auto& [option, name] : {std::pair("threads-per-core", "SLURM_THREADS_PER_CORE"),
                                       {"distribution", "SLURM_DISTRIBUTION"},
                                       {"gpus", "SLURM_GPUS"},
                                       {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
                                       {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
                                       {"gpu-bind", "SLURM_GPU_BIND"},
                                       {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"}}) {
        if (options.has(option)) variables.set(name, options.text(option));
    }
    if (options.text("hint") == "nomultithread") variables.set("SLURM_THREADS_PER_CORE", "1");
    if (options.has("cpus-per-task") && inherits_cpus_per_task(slurm))
        variables.set("SLURM_TRES_PER_TASK", "cpu=" + options.text("cpus-per-task"));
    return variables;
}

Rank predicted_rank(const ScriptJob& job, const StepShape& shape, const PredictedTask& task, int local) {
    const Hardware& hardware = *job.site->node;
    const Environment& variables = task.program.variables;
    Rank rank;
    rank.local_id = local;
    rank.cpus = task.program.cpus.value_or(task.place.cpus);
    rank.variables = variables.only(flattened<std::string>({visibility_variables, {"OMP_NUM_THREADS"}}));
    if (has_gap(variables.text("OMP_NUM_THREADS"))) rank.variables.unset("OMP_NUM_THREADS");
    const OptionSet& counted_by = shape.options.has("cpus-per-task") ? shape.options : job.options;
    if (counted_by.count("cpus-per-task")) rank.variables.set("SLURM_CPUS_PER_TASK", counted_by.text("cpus-per-task"));
    if (shape.options.text("cpu-bind").starts_with("map")) rank.variables.set("SLURM_CPU_BIND_TYPE", "map_cpu:");
    rank.team = Team{requested_threads(rank).value_or(rank.cpus.size()), {}};
    if (job.rules->confines_devices)
        rank.denied_gcds = without(numbers_below(count_of(hardware.gpus)), task.place.gcds);
    rank.selector = variables.text("ROCR_VISIBLE_DEVICES") == task.slurms_list || !variables.has("ROCR_VISIBLE_DEVICES")
                        ? Selector::launcher
                        : Selector::wrapper;
    if (const std::optional<int> number = variables.number("LOCAL_RANK"); number >= 0 && !task.program.starts_ranks) {
        rank.local_rank_is_global = number == task.rank && number != local;
        rank.local_rank = rank.local_rank_is_global ? local : number;
    }
    rank.devices =
        mapped(trace_visibility(hardware, rank).result(), [&](int gcd) { return runtime_device(hardware.gpus[gcd]); });
    return rank;
}

}  // namespace

Snapshot predicted_step(const ScriptJob& job, const StepShape& shape, const std::vector<PredictedNode>& nodes) {
    const Version slurm = job.slurm.value_or(Version{});
    const TaskProgram& program = nodes.front().tasks.front().program;
    Snapshot common;
    common.origin = Origin::predicted;
    common.site = *job.site;
    common.hardware = {*job.site->node};
    common.software.emplace_back().app.emplace(App{}).path = with_gaps_named(program.program);
    Step& step = common.step;
    step.launcher = Launcher::srun;
    step.size = shape.tasks;
    step.nodes = shape.nodes;
    step.slurm = slurm;
    step.variables = variables_for(shape.options, slurm);
    if (!shape.gpu_binding().empty()) step.variables.set("SLURMD_TRES_BIND", "gpu:" + shape.gpu_binding());
    step.job_variables = variables_for(job.options, slurm);
    step.job_variables.set("SLURM_JOB_ID", "0");
    if (any(nodes.front().tasks, [](const PredictedTask& task) {
            return task.program.variables.get("ROCR_VISIBLE_DEVICES").value_or(task.slurms_list) != task.slurms_list;
        }))
        step.wrapper = with_gaps_named(program.wrapper);
    Folder folder;
    for (const PredictedNode& node : nodes) {
        Snapshot part = common;
        Layout& layout = part.layouts.emplace_back();
        layout.allocation = {node.places.cpus, job.cpus, job.cores() * job.threads, node.places.cpus.size(),
                             node.places.gpu_count};
        layout.expected_ranks = count_of(node.tasks);
        Host& host = part.hosts.emplace_back();
        host.name = strfmt("node{}", node.index + 1);
        for (const PredictedTask& task : node.tasks) {
            layout.ranks.push_back(predicted_rank(job, shape, task, count_of(layout.ranks)));
            host.ranks.push_back(task.rank);
        }
        folder.add(std::move(part));
    }
    return std::move(folder).finish();
}

}  // namespace stepcheck
