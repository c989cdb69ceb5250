#include "launch/launch_line.h"

#include "base/format.h"

namespace stepcheck {
namespace {

/// `stepcheck exec` plans again on each node, so it needs only what differs from its defaults.
Words exec_words(const Resources& resources, const Plan& plan, const LaunchContext& context, bool binds_cpus) {
    const Request& request = plan.request;
    const int gpus = count_of(resources.gcds);
    Words words{"stepcheck", "exec"};
    if (binds_cpus && context.spells_threads) words.push_back(strfmt("--threads={}", request.threads.value_or(1)));
    if (binds_cpus && request.uses_siblings) words.emplace_back("--smt");
    if (request.keeps_gpus) words.emplace_back("--device=local-rank");
    if (!request.keeps_gpus && !request.ranks_per_gpu && request.gpus_per_rank != usual_gpu_share(gpus, request.ranks))
        words.push_back(strfmt("--gpus-per-rank={}", request.gpus_per_rank.value_or(0)));
    append(words, {"--", shell_word(context.program)});
    return words;
}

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

/// Masks name absolute CPUs, the same on every node.
bool suits_masks(const Resources& resources, const Plan& plan, const LaunchContext& context) {
    constexpr int most_masks = 32;
    return resources.whole_node && resources.exact && context.spells_threads &&
           (!plan.request.ranks_per_gpu || context.srun.gpus_per_node == count_of(resources.gcds)) &&
           plan.request.ranks <= most_masks && context.total_ranks == context.nodes * plan.request.ranks;
}

Words binding_srun_words(const Hardware& hardware, const Resources& resources, const Plan& plan,
                         const LaunchContext& context) {
    if (context.form == SrunForm::closest && context.spells_threads && suits_closest(hardware, resources, plan)) {
        Words words =
            closest_srun_words(context.srun, context.nodes, context.total_ranks, plan.request.threads.value_or(1));
        words.push_back(shell_word(context.program));
        return words;
    }
    // The plan's threads are not given as -c, which would confine the step to CPUs of Slurm's choosing.
    const bool keeps_gpus = plan.request.keeps_gpus;
    const bool by_masks = (context.form == SrunForm::masks || keeps_gpus) && suits_masks(resources, plan, context);
    const std::vector<CpuSet> masks = mapped(plan.ranks, [](const Placement& rank) { return rank.cpus; });
    Words words =
        srun_words(keeps_gpus ? with_gpus_unbound(context.srun) : context.srun, context.nodes, context.total_ranks);
    words.push_back(cpu_bind_option(by_masks ? masks : std::vector<CpuSet>{}));
    append(words, by_masks && keeps_gpus ? Words{shell_word(context.program)}
                                         : exec_words(resources, plan, context, !by_masks));
    return words;
}

/// Launchers other than srun are told to bind nothing.
Words unbinding_words(const Plan& plan, const LaunchContext& context) {
    const std::string total = std::to_string(context.total_ranks);
    const std::string each = std::to_string(plan.request.ranks);
    if (context.launcher == Launcher::mpirun)
        return {"mpirun", "-n", total, "--map-by", "ppr:" + each + ":node", "--bind-to", "none"};
    if (context.launcher == Launcher::mpiexec) {
        // In a Slurm job Hydra starts its proxies with srun, and the ranks inherit the one CPU that those get.
        const char* const hydra = context.in_slurm_job ? "SLURM_CPU_BIND=none mpiexec.hydra" : "mpiexec.hydra";
        return {hydra, "-n", total, "-ppn", each, "-bind-to", "none"};
    }
    if (context.launcher == Launcher::pals) return {"mpiexec", "-n", total, "--ppn", each, "--cpu-bind", "none"};
    if (context.launcher == Launcher::flux) {
        return {"flux run", strfmt("-N{}", context.nodes), "-n" + total, "--exclusive",
                "-o cpu-affinity=off -o gpu-affinity=off -o mpibind=off"};
    }
    return {};
}

}  // namespace

std::string launch_line(const Hardware& hardware, const Resources& resources, const Plan& plan,
                        const LaunchContext& context) {
    Words words = context.launcher == Launcher::srun ? binding_srun_words(hardware, resources, plan, context)
                                                     : unbinding_words(plan, context);
    if (context.launcher != Launcher::srun) append(words, exec_words(resources, plan, context, true));
    // Cray MPICH aborts under that policy if a rank spans NUMA domains.
    if (context.nic_policy == "NUMA" && context.nodes > 1 && count_flaws(hardware, plan.ranks).straddling_numa > 0) {
        words.insert(words.begin(), "MPICH_OFI_NIC_POLICY=BLOCK");
    }
    return join(words, " ");
}

std::vector<std::string> batch_script(const Hardware& hardware, const Resources& resources, const Plan& plan,
                                      const LaunchContext& context, const Site& site) {
    Words lines{"#!/bin/bash"};
    append(lines, batch_header(context.srun, context.nodes, site));
    append(lines, {"", strfmt("export OMP_NUM_THREADS={}", plan.request.threads.value_or(1))});
    append(lines, site.batch_setup);
    LaunchContext in_script = context;
    if (has(site.batch_setup, "export MPICH_OFI_NIC_POLICY=NUMA")) in_script.nic_policy = "NUMA";
    append(lines, {"", launch_line(hardware, resources, plan, in_script)});
    return lines;
}

}  // namespace stepcheck
