#include "launch/launch_line.h"

#include "base/format.h"
#include "derive/terms.h"
#include "plan/binding.h"

namespace stepcheck {
namespace {

/// Slurm deals tasks to L3 groups in turn, and `closest` then gives each the GPU of its group. Several ranks on a GPU
/// would take --ntasks-per-gpu, which srun refuses in a job that was submitted with --ntasks-per-node.
bool suits_closest(const Hardware& hardware, const Resources& resources, const Plan& plan) {
    const int groups = count_of(hardware.l3_groups);
    return resources.whole_node && !plan.request.keeps_gpus && !plan.uses_spare && !plan.request.uses_siblings &&
           plan.request.gpus_per_rank == 1 && count_of(resources.gcds) == groups && plan.request.ranks == groups &&
           plan.request.ranks_per_gpu.value_or(1) == 1 &&
           all(hardware.gpus, [&](const Gpu& gpu) { return has(hardware.l3_groups, gpu.nearest_cpus); }) &&
           count_flaws(hardware, plan.ranks).off_l3 == 0;
}

/// Masks name absolute CPUs, the same on every node. An index names the same GPU inside a device cgroup and outside
/// only if the step has the node's first ones, which Slurm hands out first.
bool suits_masks(const Resources& resources, const Plan& plan, const LaunchContext& context) {
    constexpr int most_masks = 64;
    const auto is_granted = [&](int gcd) {
        return gcd < context.srun.gpus_per_node.value_or(count_of(resources.gcds));
    };
    return resources.whole_node && resources.exact && context.spells_threads &&
           all(plan.ranks, [&](const Placement& rank) { return all(rank.gcds, is_granted); }) &&
           plan.request.ranks <= most_masks && context.total_ranks == context.nodes * plan.request.ranks;
}

/// What the guides call select_gpu, as a part of the line. None where the ranks are to see all GPUs.
Words selecting_wrapper(const Hardware& hardware, const Resources& resources, const Plan& plan,
                        const LaunchContext& context) {
    const std::vector<int>& first = plan.ranks.front().gcds;
    if (plan.request.keeps_gpus || first.empty() || first == resources.gcds) return {};
    const Words lists = mapped(plan.ranks, [](const Placement& rank) { return join_numbers(rank.gcds); });
    const int sharers = static_cast<int>(std::ranges::count(lists, lists.front()));
    const bool is_in_order =
        lists == mapped(numbers_below(count_of(lists)), [&](int i) { return std::to_string(i / sharers); });
    std::string script = context.second_filters.empty() ? "" : strfmt("unset {}; ", join(context.second_filters, " "));
    if (!is_in_order) script += strfmt("gpus=({}); ", join(lists, " "));
    const std::string choice = !is_in_order  ? "${gpus[SLURM_LOCALID]}"
                               : sharers > 1 ? strfmt("$((SLURM_LOCALID / {}))", sharers)
                                             : "$SLURM_LOCALID";
    for (const auto& [name, value] : selecting_variables(hardware, first, {}))
        script += strfmt("{}={} ", name, name == terms_of(hardware).variable ? choice : value);
    return {is_in_order ? "sh" : "bash", "-c", shell_word(script + "exec \"$@\""), "select_gpu"};
}

/// With two threads a core and only some of the GPUs, Slurm 24.11 keeps one socket's cores from the step.
bool may_lack_cores(const Hardware& hardware, const SrunOptions& options) {
    return options.gpus_per_node > 0 && options.gpus_per_node < count_of(hardware.gpus) &&
           !options.has_one_thread_a_core;
}

void bind_by_srun(Launch& launch, const Hardware& hardware, const Resources& resources, const LaunchContext& context,
                  bool keeps_order) {
    Plan& plan = launch.plan;
    SrunOptions options = context.srun;
    if (context.form == SrunForm::closest && context.spells_threads && suits_closest(hardware, resources, plan)) {
        options = for_slurms_binding(options, plan.request.threads.value_or(1));
        launch.before = words_before_srun(options, context.nodes);
        launch.launcher = closest_srun_words(options, context.nodes, context.total_ranks);
        return;
    }
    if (resources.whole_node && may_lack_cores(hardware, options) && !plan.request.uses_siblings)
        options = with_one_thread_a_core(options);
    const bool by_masks = (context.form != SrunForm::exec || plan.request.keeps_gpus) &&
                          !may_lack_cores(hardware, options) && suits_masks(resources, plan, context);
    if (by_masks || plan.request.keeps_gpus) options = with_gpus_unbound(options);
    if (by_masks && !plan.request.keeps_gpus && !keeps_order) {
        if (plan.ranks.size() == 1) plan.ranks[0].gcds = sorted_set(plan.ranks[0].gcds);
        sort_by(plan.ranks, &Placement::gcds);
    }
    // The plan's threads are not given as -c, which would confine the step to CPUs of Slurm's choosing.
    const auto masks = mapped(plan.ranks, [](const Placement& rank) { return rank.cpus; });
    launch.before = words_before_srun(options, context.nodes);
    launch.launcher = srun_words(options, context.nodes, context.total_ranks);
    launch.launcher.push_back(cpu_bind_option(by_masks ? masks : std::vector<CpuSet>{}));
    launch.wrapper = by_masks ? selecting_wrapper(hardware, resources, plan, context)
                              : exec_words(resources, plan, context.spells_threads);
}

/// Launchers other than srun are told to bind nothing.
Words unbinding_words(const Plan& plan, const LaunchContext& context) {
    const std::string total = std::to_string(context.total_ranks);
    const std::string each = std::to_string(plan.request.ranks);
    if (context.launcher == Launcher::mpirun)
        return {"mpirun", "-n", total, "--map-by", "ppr:" + each + ":node", "--bind-to none"};
    if (context.launcher == Launcher::mpiexec) {
        // In a Slurm job Hydra starts its proxies with srun, and the ranks inherit the one CPU that those get.
        const char* const hydra = context.in_slurm_job ? "SLURM_CPU_BIND=none mpiexec.hydra" : "mpiexec.hydra";
        return {hydra, "-n", total, "-ppn", each, "-bind-to none"};
    }
    if (context.launcher == Launcher::pals) return {"mpiexec", "-n", total, "--ppn", each, "--cpu-bind none"};
    if (context.launcher == Launcher::flux) {
        return {"flux run", strfmt("-N{}", context.nodes), "-n" + total, "--exclusive",
                "-o cpu-affinity=off -o gpu-affinity=off -o mpibind=off"};
    }
    return {};
}

}  // namespace

Words exec_words(const Resources& resources, const Plan& plan, bool spells_threads) {
    const Request& request = plan.request;
    const int gpus = count_of(resources.gcds);
    Words words{"stepcheck", "exec"};
    if (spells_threads) words.push_back(strfmt("--threads={}", request.threads.value_or(1)));
    if (request.uses_siblings) words.emplace_back("--smt");
    if (request.keeps_gpus) words.emplace_back("--device=local-rank");
    if (!request.keeps_gpus && !request.ranks_per_gpu && request.gpus_per_rank != usual_gpu_share(gpus, request.ranks))
        words.push_back(strfmt("--gpus-per-rank={}", request.gpus_per_rank.value_or(0)));
    words.emplace_back("--");
    return words;
}

Launch make_launch(const Hardware& hardware, const Resources& resources, const Plan& plan, const LaunchContext& context,
                   bool keeps_order) {
    Launch launch{{}, {}, {}, context.program, plan};
    if (context.launcher == Launcher::srun) {
        bind_by_srun(launch, hardware, resources, context, keeps_order);
    } else {
        launch.launcher = unbinding_words(plan, context);
        launch.wrapper = exec_words(resources, plan, context.spells_threads);
    }
    // Cray MPICH aborts under that policy if a rank spans NUMA domains.
    if (context.nic_policy == "NUMA" && context.nodes > 1 && count_flaws(hardware, plan.ranks).straddling_numa > 0)
        launch.before.insert(launch.before.begin(), "MPICH_OFI_NIC_POLICY=BLOCK");
    return launch;
}

}  // namespace stepcheck
