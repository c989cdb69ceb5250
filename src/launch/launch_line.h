#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"
#include "slurm/srun_line.h"

namespace stepcheck {

/// All that a launch line depends on besides the plan.
struct LaunchContext {
    Launcher launcher = Launcher::srun;
    SrunForm form = SrunForm::exec;  ///< One that cannot express the plan gives way to `exec`.
    SrunOptions srun{};
    int nodes = 1;
    int total_ranks = 1;
    std::string program = "./app";
    bool spells_threads = true;  ///< False to let each node choose, where the nodes differ.
    std::string nic_policy{};    ///< The MPICH_OFI_NIC_POLICY in force.
    bool in_slurm_job = false;
};

/// The command that launches a program with this plan.
std::string launch_line(const Hardware& hardware, const Resources& resources, const Plan& plan,
                        const LaunchContext& context);

/// A whole Slurm job script around that line.
std::vector<std::string> batch_script(const Hardware& hardware, const Resources& resources, const Plan& plan,
                                      const LaunchContext& context, const Site& site);

}  // namespace stepcheck
