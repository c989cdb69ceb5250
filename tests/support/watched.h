#pragma once

#include <functional>

#include "support/jobs.h"

namespace stepcheck::test {

/// A step on a LUMI-G node as `watch` finds it after ten minutes. Each rank sees all GPUs, has one busy thread, and
/// works on its `gcds`.
Snapshot watched_step(const std::vector<RankSpec>& ranks);

/// Eight ranks on the cores beside GCDs 0 to 7. `gcd_of` gives the one that a local rank uses.
Snapshot watched_in_gpu_order(const std::function<int(int)>& gcd_of = std::identity());

/// What srun passes on from node `index` of a job that has run for long. No two nodes have the same figures.
std::string answer_of_node(int index, int nodes);

}  // namespace stepcheck::test
