// The parts of a report that only a watched step has.

#pragma once

#include <string>

#include "base/output.h"
#include "derive/run.h"

namespace stepcheck {

/// "Job 4711, step 0: 16 ranks of python on 2 nodes, running for 12 min".
std::string watch_summary(const Run& run);

/// The ranks of one kind of node and their GPUs, with the median of each figure over its hosts.
/// Ranks that are placed as on `usual` are left out.
void write_activity(Output& out, const Run& run, const NodeClass& node, const NodeClass* usual);

/// The libraries that are loaded, the nodes that are missing, and what stands out in the figures.
void write_observations(Output& out, const Run& run);

}  // namespace stepcheck
