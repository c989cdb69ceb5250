#include "launch/relaunch.h"

#include "base/format.h"
#include "model/mpi_kinds.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

std::string step_variable(const Step& step, const char* name) { return step.variables.text(name); }

/// An srun that makes its own job has to ask for the same CPUs again. Where -c covers the whole job it does no harm
/// inside an allocation either, so it is kept even if the srun is not known to be of that kind.
std::vector<std::string> cpu_request(const Step& step, const NodeClass& node, const Resources& resources) {
    const std::optional<int> each = cpus_per_task(node.ranks.front());
    if (!each) return {};
    const bool covers_job = static_cast<long>(*each) * count_of(node.ranks) >= node.layout.allocation.job_cpu_count;
    if (!covers_job && (!step.made_own_allocation || resources.whole_node)) return {};
    std::vector<std::string> options{strfmt("-c{}", *each)};
    if (const auto threads = step.variables.get("SLURM_THREADS_PER_CORE")) {
        options.push_back("--threads-per-core=" + shell_word(*threads));
    }
    return options;
}

/// A count for each node fits only where all have the same. Otherwise the GPUs follow the tasks, or are a total.
void add_gpu_request(LaunchContext& context, const Run& run, const NodeClass& node, const Resources& resources) {
    const std::optional<int> count = node.layout.allocation.gpu_count;
    if (!count) return;
    const bool alike =
        all(run.classes, [&](const NodeClass& other) { return other.layout.allocation.gpu_count == count; });
    const bool all_seen = run.step.whole_job || resources.whole_node;
    const std::optional<int> per_task = gpus_per_task(run.step.variables);
    if (per_task && !(alike && all_seen)) {
        context.srun_options.push_back(strfmt("--gpus-per-task={}", *per_task));
    } else if (alike) {
        context.gpus_per_node = count;
    } else if (run.step.made_own_allocation) {
        long total = 0;
        for (const NodeClass& other : run.classes)
            total += long{other.layout.allocation.gpu_count.value_or(0)} * count_of(other.hosts);
        context.srun_options.push_back(strfmt("--gpus={}", total));
    }
}

void add_job_request(LaunchContext& context, const Step& step, const Resources& resources) {
    std::vector<std::string> options;
    for (const auto& [name, option] : {std::pair("SLURM_JOB_ACCOUNT", "-A"), std::pair("SLURM_JOB_PARTITION", "-p")}) {
        if (const auto value = step.variables.get(name)) append(options, {option, shell_word(*value)});
    }
    // srun's own --exclusive would also confine the step to one CPU a task.
    const bool needs_salloc = resources.whole_node && context.cpu_options.empty();
    if (needs_salloc) options.emplace_back("--exclusive");
    append(needs_salloc ? context.salloc_options : context.srun_options, options);
}

void add_srun_options(LaunchContext& context, const Run& run, const NodeClass& node, const Resources& resources) {
    const Step& step = run.step;
    if (step.nodes > 1 && step_variable(step, "SLURM_DISTRIBUTION").starts_with("cyclic"))
        context.srun_options.emplace_back("-mcyclic");
    // Slurm sets this also for the site's default, and the two cannot be told apart.
    if (const std::string plugin = step_variable(step, "SLURM_MPI_TYPE"); plugin.starts_with("pmi")) {
        context.srun_options.push_back("--mpi=" + shell_word(plugin));
    }
    // On Slingshot, MPIs other than Cray's need single_node_vni in a step of one node.
    if (const std::string network = step_variable(step, "SLURM_NETWORK"); !network.empty())
        context.srun_options.push_back("--network=" + shell_word(network));
    if (step.variables.has("SLURM_MEM_BIND_TYPE")) context.srun_options.emplace_back("--mem-bind=none");
    if (count_of(node.ranks) > node.layout.allocation.job_cpu_count.value_or(CpuSet::capacity)) {
        context.srun_options.emplace_back("--overcommit");
    }
    if (step.made_own_allocation || !has(context.srun_options, "--overcommit"))
        context.cpu_options = cpu_request(step, node, resources);
    add_gpu_request(context, run, node, resources);
    cancel_inherited_options(context, step, node);
    if (step.made_own_allocation) add_job_request(context, step, resources);
}

}  // namespace

void cancel_inherited_options(LaunchContext& context, const Step& step, const NodeClass& node) {
    // In a step without cgroups `exec` can deal the GPUs again, and Slurm 22.05 would no longer say which are the
    // job's.
    const bool confined = any(node.ranks, [](const Rank& rank) { return !rank.denied_gcds.empty(); });
    const bool may_be_confined = step.size == 1 && (names_unbound_gpus(step.variables) ||
                                                    node.layout.allocation.gpu_count == count_of(node.hardware.gpus));
    if ((passes_on_gpu_binding(step.variables) || passes_on_gpu_binding(step.job_variables)) &&
        (confined || may_be_confined))
        context.srun_options.emplace_back("--gpu-bind=none");
    if (step.made_own_allocation) return;
    // The step lacks what `env -u` has kept from it, and the job what its script has exported.
    for (const Environment* const variables : {&step.variables, &step.job_variables}) {
        std::vector<std::string> names;
        if (context.cpu_options.empty()) names = confining_variables(*variables);
        // With this one srun starts as many tasks as fit the GPUs, whatever -n says.
        if (variables->has("SLURM_NTASKS_PER_GPU")) names.emplace_back("SLURM_NTASKS_PER_GPU");
        for (const std::string& name : names) {
            if (!has(context.unset_variables, name)) context.unset_variables.push_back(name);
        }
    }
}

void cancel_all_options(LaunchContext& context, int gpus) {
    context.unset_variables = per_task_variables();
    // The option is shorter, but with it Slurm 22.05 does not say which GPUs the step has.
    if (context.gpus_per_node == gpus) {
        context.srun_options.emplace_back("--gpu-bind=none");
    } else {
        append(context.unset_variables, gpu_binding_variables());
    }
}

LaunchContext relaunch_context(const Run& run, const NodeClass& node, const Resources& resources) {
    const Step& step = run.step;
    LaunchContext context{step.launcher, run.site.form, run.site.gpu_option,
                          step.nodes > 0 ? step.nodes : count_of(run.snapshot.hosts), step.size};
    if (node.software.app && !node.software.app->is_python) context.program = node.software.app->path;
    context.spells_threads = all(run.classes, [&](const NodeClass& other) {
        return other.ranks.size() <= node.ranks.size() && other.hardware.cores.size() == node.hardware.cores.size() &&
               other.layout.allocation.job_cpu_count >= node.layout.allocation.job_cpu_count;
    });
    context.nic_policy = node.software.variables.get(nic_policy_variable).value_or(run.site.nic_policy);
    context.in_slurm_job = node.layout.allocation.job_cpu_count.has_value();
    if (step.launcher == Launcher::srun) add_srun_options(context, run, node, resources);
    return context;
}

}  // namespace stepcheck
