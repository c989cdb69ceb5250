#pragma once

#include <optional>

#include "cli/command.h"
#include "launch/launch_line.h"

namespace stepcheck {

/// The node that `stepcheck plan` plans for.
struct PlanTarget {
    Hardware hardware;
    Resources resources;
    Site site;
    LaunchContext context;        ///< With the launcher, the nodes and the GPUs that srun may ask for.
    bool is_for_any_job = false;  ///< True where the job that will run the line is not known.
};

/// In order: the file that was named, the Slurm job that this process is in, the site's node, and this host.
/// Nothing in an salloc shell on a login node, where only a step can see the job's node. Throws InputError.
std::optional<PlanTarget> find_plan_target(const Invocation& invocation);

}  // namespace stepcheck
