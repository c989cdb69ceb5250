#pragma once

#include <string>

#include "plan/plan.h"
#include "slurm/srun_line.h"

namespace stepcheck {

/// All that a launch line depends on besides the plan.
struct LaunchContext {
    Launcher launcher = Launcher::srun;
    SrunForm form = SrunForm::exec;  ///< One that cannot express the plan gives way to the one before it.
    SrunOptions srun{};
    int nodes = 1;
    int total_ranks = 1;
    std::string program = "./app";  ///< As shell text.
    bool spells_threads = true;     ///< False to let each node choose, where the nodes differ.
    std::string nic_policy{};       ///< The MPICH_OFI_NIC_POLICY in force.
    bool in_slurm_job = false;
    Words second_filters{};  ///< Variables that would select again among the GPUs that a rank is given.
};

/// A command that launches a program, in shell words.
struct Launch {
    Words before;
    Words launcher;  ///< With its options. Those that bind come last.
    Words wrapper;
    std::string program;
    Plan plan;  ///< With the ranks in the order in which this command places them.

    std::string line() const { return join(flattened<std::string>({before, launcher, wrapper, {program}}), " "); }
};

/// `keeps_order` is for a plan whose ranks already have the GPUs that they must.
Launch make_launch(const Hardware& hardware, const Resources& resources, const Plan& plan, const LaunchContext& context,
                   bool keeps_order = false);

/// The wrapper that plans again on each node. It needs only what differs from its defaults.
Words exec_words(const Resources& resources, const Plan& plan, bool spells_threads);

}  // namespace stepcheck
