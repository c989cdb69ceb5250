#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace stepcheck {

/// All that a launch line depends on besides the plan.
struct LaunchContext {
    Launcher launcher = Launcher::srun;
    SrunForm form = SrunForm::exec;  ///< One that cannot express the plan gives way to `exec`.
    GpuOption gpu_option = GpuOption::gpus_per_node;
    int nodes = 1;
    int total_ranks = 1;
    std::string program = "./app";
    bool spells_threads = true;  ///< False to let each node choose, where the nodes differ.
    std::optional<int> gpus_per_node{};
    std::vector<std::string> srun_options{};     ///< Shell words that the line must keep.
    std::vector<std::string> cpu_options{};      ///< Those that ask for CPUs, for a form that has none of its own.
    std::vector<std::string> unset_variables{};  ///< Through which srun would inherit options that spoil the plan.
    std::string nic_policy{};                    ///< The MPICH_OFI_NIC_POLICY in force.
    bool in_slurm_job = false;
    std::vector<std::string> salloc_options{};  ///< If there are any, srun runs inside an salloc that has them.
};

/// Slurm's option for so many GPUs on each node, in the form that Site::gpu_option names.
std::string gpus_option(GpuOption gpu_option, int count);

/// The command that launches a program with this plan.
std::string launch_line(const Hardware& hardware, const Resources& resources, const Plan& plan,
                        const LaunchContext& context);

/// A whole Slurm job script around that line.
std::vector<std::string> batch_script(const Hardware& hardware, const Resources& resources, const Plan& plan,
                                      const LaunchContext& context, const Site& site);

}  // namespace stepcheck
