#pragma once

#include "launch/launch_line.h"

namespace stepcheck {

/// Whether a job for this plan would leave GPUs of a node to others, and the site lets it.
bool shares_nodes(const Resources& resources, const Plan& plan, int nodes, const Site& site);

/// A whole Slurm job script, which asks for what the plan needs and no more, and the launch in it.
std::pair<Words, Launch> batch_script(const Hardware& hardware, Resources resources, const Plan& plan,
                                      LaunchContext context, const Site& site);

}  // namespace stepcheck
