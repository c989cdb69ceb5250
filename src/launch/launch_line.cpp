#include "launch/launch_line.h"

#include "base/format.h"

namespace stepcheck {
namespace {

using Words = std::vector<std::string>;

/// `stepcheck exec` plans again on each node, so it needs only what differs from its defaults.
Words exec_words(const Resources& resources, const Plan& plan, const LaunchContext& context, bool binds_cpus) {
    const Request& request = plan.request;
    const int gpus = count_of(resources.gcds);
    Words words{"stepcheck", "exec"};
    if (binds_cpus && context.spells_threads) words.push_back(strfmt("--threads={}", request.threads.value_or(1)));
    if (binds_cpus && request.uses_siblings) words.emplace_back("--smt");
    if (!request.ranks_per_gpu && request.gpus_per_rank != usual_gpu_share(gpus, request.ranks))
        words.push_back(strfmt("--gpus-per-rank={}", request.gpus_per_rank.value_or(0)));
    append(words, {"--", shell_word(context.program)});
    return words;
}

/// Slurm deals tasks to L3 groups in turn, and `closest` then gives each the GPU of its group. Several ranks on a GPU
/// would take --ntasks-per-gpu, which srun refuses in a job that was submitted with --ntasks-per-node.
bool suits_closest(const Hardware& hardware, const Resources& resources, const Plan& plan) {
    const int groups = count_of(hardware.l3_groups);
    return resources.whole_node && !plan.uses_spare && !plan.request.uses_siblings && plan.request.gpus_per_rank == 1 &&
           count_of(resources.gcds) == groups && plan.request.ranks == groups &&
           plan.request.ranks_per_gpu.value_or(1) == 1 &&
           all(hardware.gpus, [&](const Gpu& gpu) { return has(hardware.l3_groups, gpu.nearest_cpus); }) &&
           count_flaws(hardware, plan.ranks).off_l3 == 0;
}

/// Masks name absolute CPUs, the same on every node.
bool suits_masks(const Resources& resources, const Plan& plan, const LaunchContext& context) {
    constexpr int most_masks = 32;
    return resources.whole_node && resources.exact && context.spells_threads &&
           (!plan.request.ranks_per_gpu || context.gpus_per_node == count_of(resources.gcds)) &&
           plan.request.ranks <= most_masks && context.total_ranks == context.nodes * plan.request.ranks;
}

Words gpu_request(const LaunchContext& context) {
    if (context.gpus_per_node.value_or(0) == 0) return {};
    return {gpus_option(context.gpu_option, *context.gpus_per_node)};
}

Words srun_words(const Hardware& hardware, const Resources& resources, const Plan& plan, const LaunchContext& context) {
    const std::string nodes = strfmt("-N{}", context.nodes);
    const Words gpus = gpu_request(context);
    Words words;
    if (!context.salloc_options.empty()) {
        words = {"salloc", nodes};
        append(words, context.salloc_options);
        append(words, gpus);
    }
    append(words, {"srun", nodes, strfmt("-n{}", context.total_ranks)});
    append(words, context.srun_options);
    if (context.form == SrunForm::closest && context.spells_threads && suits_closest(hardware, resources, plan)) {
        std::erase(words, "--gpu-bind=none");
        // These options override all that the job hands down but this, beside which srun refuses --gpus-per-task.
        if (has(context.unset_variables, "SLURM_NTASKS_PER_GPU"))
            words.insert(words.begin(), "env -u SLURM_NTASKS_PER_GPU");
        append(words, {strfmt("-c{}", plan.request.threads.value_or(1)), "--threads-per-core=1", "--gpus-per-task=1",
                       "--gpu-bind=closest", shell_word(context.program)});
        return words;
    }
    if (!context.unset_variables.empty())
        words.insert(words.begin(), "env -u " + join(context.unset_variables, " -u "));
    append(words, context.cpu_options);
    append(words, gpus);
    // The plan's threads are not given as -c, which would confine the step to CPUs of Slurm's choosing.
    const bool by_masks = context.form == SrunForm::masks && suits_masks(resources, plan, context);
    const Words masks = mapped(plan.ranks, [](const Placement& rank) { return rank.cpus.hex_mask(); });
    words.push_back(by_masks ? "--cpu-bind=mask_cpu:" + join(masks, ",") : "--cpu-bind=none");
    append(words, exec_words(resources, plan, context, !by_masks));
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
        return {"flux",
                "run",
                strfmt("-N{}", context.nodes),
                "-n" + total,
                "--exclusive",
                "-o",
                "cpu-affinity=off",
                "-o",
                "gpu-affinity=off",
                "-o",
                "mpibind=off"};
    }
    return {};
}

}  // namespace

std::string gpus_option(GpuOption gpu_option, int count) {
    return (gpu_option == GpuOption::gres ? "--gres=gpu:" : "--gpus-per-node=") + std::to_string(count);
}

std::string launch_line(const Hardware& hardware, const Resources& resources, const Plan& plan,
                        const LaunchContext& context) {
    Words words = context.launcher == Launcher::srun ? srun_words(hardware, resources, plan, context)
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
    Words options{strfmt("--nodes={}", context.nodes), "--exclusive"};
    if (context.gpu_option != GpuOption::gres) append(options, gpu_request(context));
    options.emplace_back("--time=00:10:00");
    append(options, site.batch_options);

    Words lines{"#!/bin/bash"};
    for (const std::string& option : options) lines.push_back("#SBATCH " + option);
    append(lines, {strfmt("# Submit with: sbatch --account={} THIS_FILE", site.account), "",
                   strfmt("export OMP_NUM_THREADS={}", plan.request.threads.value_or(1))});
    append(lines, site.batch_setup);
    LaunchContext in_script = context;
    if (has(site.batch_setup, "export MPICH_OFI_NIC_POLICY=NUMA")) in_script.nic_policy = "NUMA";
    append(lines, {"", launch_line(hardware, resources, plan, in_script)});
    return lines;
}

}  // namespace stepcheck
