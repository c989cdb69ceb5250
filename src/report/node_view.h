#pragma once

#include "base/output.h"
#include "derive/job.h"

namespace stepcheck {

/// The tables of one kind of node: its ranks, their threads and its GPUs. What is as on `usual` is left out.
void write_node(Output& out, const Job& job, const Node& node, const Node* usual);

}  // namespace stepcheck
