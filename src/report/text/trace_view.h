#pragma once

#include "base/output.h"
#include "derive/run.h"

namespace stepcheck {

/// For each rank, how the node's GPUs are filtered and renumbered on their way to HIP.
void write_trace(Output& out, const NodeClass& node);

/// What to learn from the traces.
void write_trace_moral(Output& out, const Hardware& hardware);

}  // namespace stepcheck
