#include "slurm/srun_line.h"

#include "base/format.h"
#include "base/host_list.h"
#include "slurm/job_request.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

const std::string hidden_prefix = "STEPCHECK_JOB_";

/// An srun that makes its own job has to ask for the same CPUs again. Where -c covers the whole job it does no harm
/// inside an allocation either, so it is kept even if the srun is not known to be of that kind.
Words cpu_request(const Step& step, const Layout& layout, bool holds_whole_node) {
    const std::optional<int> each = cpus_per_task(layout.ranks.front().variables);
    if (!each) return {};
    const bool covers_job = static_cast<long>(*each) * count_of(layout.ranks) >= layout.allocation.job_cpu_count;
    if (!covers_job && (!step.made_own_allocation || holds_whole_node)) return {};
    // Where srun does not inherit -c, a step can have more tasks than the job has room for at that count.
    if (!step.made_own_allocation && !tres_cpus(step.variables) &&
        static_cast<long>(*each) * count_of(layout.ranks) >
            layout.allocation.job_cpu_count.value_or(CpuSet::capacity) &&
        all(layout.ranks, [&](const Rank& rank) { return rank.cpus.size() < *each; }))
        return {};
    Words options{strfmt("-c{}", *each)};
    if (step.variables.has("SLURM_THREADS_PER_CORE")) options.push_back(threads_option(step));
    return options;
}

/// A count for each node fits only where all have the same. Otherwise the GPUs follow the tasks, or are a total.
void add_gpu_request(SrunOptions& options, const Snapshot& snapshot, int count, bool holds_whole_node) {
    const bool alike = all(snapshot.layouts, [&](const Layout& other) { return other.allocation.gpu_count == count; });
    const std::optional<int> per_task = gpus_per_task(snapshot.step.variables);
    if (per_task && !(alike && (snapshot.step.whole_job || holds_whole_node))) {
        options.kept.push_back(strfmt("--gpus-per-task={}", *per_task));
    } else if (alike) {
        options.gpus_per_node = count;
    } else if (snapshot.step.made_own_allocation) {
        long total = 0;
        for (const Host& host : snapshot.hosts) total += snapshot.layouts[host.layout].allocation.gpu_count.value_or(0);
        options.kept.push_back(strfmt("--gpus={}", total));
    }
}

Words gpu_request(const SrunOptions& options) {
    return options.gpus_per_node > 0 ? Words{gpus_option(options.gpu_option, *options.gpus_per_node)} : Words{};
}

Words counted_srun(const SrunOptions& options, int nodes, int tasks) {
    return flattened<std::string>({{"srun", strfmt("-N{}", nodes), strfmt("-n{}", tasks)}, options.kept});
}

}  // namespace

SrunOptions options_to_repeat(const Snapshot& snapshot, const Layout& layout, bool holds_whole_node) {
    const Step& step = snapshot.step;
    SrunOptions options{snapshot.site.gpu_option};
    if (step.nodes > 1 && step.variables.text("SLURM_DISTRIBUTION").starts_with("cyclic"))
        options.kept.emplace_back("-mcyclic");
    // A job that is given only the total fills its first node first.
    if (step.made_own_allocation && step.nodes > 1 && step.size == step.nodes * count_of(layout.ranks) &&
        all(snapshot.layouts, [&](const Layout& other) { return other.ranks.size() == layout.ranks.size(); }))
        options.kept.push_back(strfmt("--ntasks-per-node={}", layout.ranks.size()));
    // Slurm sets this also for the site's default, and the two cannot be told apart.
    if (const std::string plugin = step.variables.text("SLURM_MPI_TYPE"); plugin.starts_with("pmi"))
        options.kept.push_back("--mpi=" + shell_word(plugin));
    // On Slingshot, MPIs other than Cray's need single_node_vni in a step of one node.
    if (const std::string network = step.variables.text("SLURM_NETWORK"); !network.empty())
        options.kept.push_back("--network=" + shell_word(network));
    // A list of domains goes with the CPUs that the ranks had.
    if (binds_memory(step))
        options.kept.emplace_back(step.variables.text("SLURM_MEM_BIND_TYPE") == "local" ? "--mem-bind=local"
                                                                                        : "--mem-bind=none");
    if (overcommits(layout)) options.kept.emplace_back("--overcommit");
    if (step.made_own_allocation || !overcommits(layout))
        options.for_cpus = cpu_request(step, layout, holds_whole_node);
    if (const auto count = layout.allocation.gpu_count) add_gpu_request(options, snapshot, *count, holds_whole_node);
    cancel_inherited_options(options, snapshot, layout);
    // srun's own --exclusive would also confine the step to one CPU a task.
    const bool needs_salloc = step.made_own_allocation && holds_whole_node && options.for_cpus.empty() &&
                              snapshot.site.most_shared_nodes != 0;
    append(needs_salloc ? options.for_salloc : options.kept, account_options(step));
    if (needs_salloc) append(options.for_salloc, {strfmt("-n{}", step.size), "--exclusive"});
    if (needs_salloc && asks_for_siblings(step)) options.for_salloc.push_back(threads_option(step));
    return options;
}

Words account_options(const Step& step) {
    Words options;
    for (const auto& [name, option] : {std::pair("SLURM_JOB_ACCOUNT", "-A"), std::pair("SLURM_JOB_PARTITION", "-p")}) {
        if (const auto value = step.variables.get(name)) options.push_back(option + (" " + shell_word(*value)));
    }
    return options;
}

void cancel_inherited_options(SrunOptions& options, const Snapshot& snapshot, const Layout& layout) {
    const Step& step = snapshot.step;
    // In a step without cgroups `exec` can deal the GPUs again, and Slurm 22.05 would no longer say which are the
    // job's.
    const bool confined = any(layout.ranks, [](const Rank& rank) { return !rank.denied_gcds.empty(); });
    const bool has_all_gpus = layout.allocation.gpu_count == count_of(snapshot.hardware[layout.hardware].gpus);
    const bool may_be_confined = step.size == 1 && (names_unbound_gpus(step.variables) || has_all_gpus);
    options.inherits_gpu_binding = passes_on_gpu_binding(step.variables) || passes_on_gpu_binding(step.job_variables);
    options.has_one_thread_a_core = counts_cores(step).value_or(true);
    if (confined || may_be_confined) options = with_gpus_unbound(options);
    // With --gpu-bind=none, Slurm 22.05 would show the step GPUs that it did not ask for. A new job inherits nothing.
    if (step.made_own_allocation && !has_all_gpus && !names_unbound_gpus(step.variables) &&
        !gpus_per_task(step.variables))
        options.inherits_gpu_binding = false;
    if (step.made_own_allocation) return;
    // The step lacks what `env -u` has kept from it, and the job what its script has exported.
    for (const Environment* const variables : {&step.variables, &step.job_variables}) {
        if (options.for_cpus.empty()) append(options.unset_variables, confining_variables(*variables));
        // With this one srun starts as many tasks as fit the GPUs, whatever -n says.
        if (variables->has("SLURM_NTASKS_PER_GPU")) options.unset_variables.emplace_back("SLURM_NTASKS_PER_GPU");
    }
    options.unset_variables = without_repeats(options.unset_variables);
}

void cancel_all_options(SrunOptions& options, int gpus) {
    options.unset_variables = per_task_variables;
    // The option is shorter, but with it Slurm 22.05 does not say which GPUs the step has.
    if (options.gpus_per_node == gpus) {
        options.kept.emplace_back("--gpu-bind=none");
    } else {
        append(options.unset_variables, gpu_binding_variables);
    }
}

SrunOptions with_gpus_unbound(SrunOptions options) {
    if (std::exchange(options.inherits_gpu_binding, false)) options.kept.emplace_back("--gpu-bind=none");
    return options;
}

Words words_before_srun(const SrunOptions& options, int nodes) {
    Words words;
    if (!options.unset_variables.empty()) words = {"env -u " + join(options.unset_variables, " -u ")};
    if (!options.for_salloc.empty())
        append(words,
               flattened<std::string>({{"salloc", strfmt("-N{}", nodes)}, options.for_salloc, gpu_request(options)}));
    return words;
}

Words srun_words(const SrunOptions& options, int nodes, int tasks) {
    return flattened<std::string>({counted_srun(options, nodes, tasks), options.for_cpus, gpu_request(options)});
}

std::string threads_option(const Step& step) {
    return "--threads-per-core=" + shell_word(step.variables.text("SLURM_THREADS_PER_CORE"));
}

Words cores_options(int cores) { return {strfmt("-c{}", cores), "--threads-per-core=1"}; }

SrunOptions with_cores(SrunOptions options, int cores) {
    // That overrides all that the job hands down but this.
    std::erase_if(options.unset_variables, [](const std::string& name) { return name != "SLURM_NTASKS_PER_GPU"; });
    options.for_cpus = cores_options(cores);
    return options;
}

SrunOptions with_one_thread_a_core(SrunOptions options) {
    if (!options.for_cpus.empty()) return options;
    options.for_cpus = {cores_options(1).back()};
    options.has_one_thread_a_core = true;
    return options;
}

SrunOptions for_slurms_binding(SrunOptions options, int cores) {
    std::erase(options.kept, "--gpu-bind=none");
    return with_cores(std::move(options), cores);
}

Words closest_srun_words(const SrunOptions& options, int nodes, int tasks) {
    Words words = flattened<std::string>({counted_srun(options, nodes, tasks), options.for_cpus});
    std::erase(words, "--gpus-per-task=1");
    append(words, {"--gpus-per-task=1", "--gpu-bind=closest"});
    return words;
}

std::string cpu_bind_option(const std::vector<CpuSet>& masks) {
    if (masks.empty()) return "--cpu-bind=none";
    if (all(masks, [](const CpuSet& mask) { return mask.size() == 1; }))
        return "--cpu-bind=map_cpu:" + join_numbers(mapped(masks, [](const CpuSet& mask) { return mask.first(); }));
    return "--cpu-bind=mask_cpu:" + join(mapped(masks, [](const CpuSet& mask) { return mask.hex_mask(); }), ",");
}

std::string gpus_option(GpuOption form, int count) {
    return (form == GpuOption::gres ? "--gres=gpu:" : "--gpus-per-node=") + std::to_string(count);
}

Fix excluding(const Step& step, const std::vector<std::string>& hosts) {
    if (step.launcher != Launcher::srun) return {};
    return {{Verb::batch_option, "--exclude=" + shell_word(fold_host_list(hosts))}};
}

Words whole_node_step(Environment& environment) {
    // The controller holds each task to the job's --gpus-per-task, whatever srun asks.
    const int tasks =
        gpus_per_task(environment) ? count_for_node(environment.text("SLURM_TASKS_PER_NODE"), 0).value_or(1) : 1;
    const Words counts{"SLURM_NTASKS_PER_NODE", "SLURM_GPUS"};
    for (const auto& [name, value] :
         environment.only(flattened<std::string>({counts, per_task_variables, gpu_binding_variables}))) {
        environment.set(hidden_prefix + name, value);
        environment.unset(name);
    }
    return {"srun", "-N1", strfmt("-n{}", tasks), "--overlap", "--cpu-bind=none", "--mpi=none"};
}

Environment with_hidden_variables(const Environment& environment) {
    Environment of_job = environment;
    for (const auto& [name, value] : environment) {
        if (name.starts_with(hidden_prefix)) of_job.set(name.substr(hidden_prefix.size()), value);
    }
    return of_job;
}

}  // namespace stepcheck
