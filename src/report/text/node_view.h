#pragma once

#include "report/report.h"

namespace stepcheck {

/// The tables of one kind of node: its ranks, their threads and its GPUs. What is as on `usual` is left out.
void write_node(Output& out, const Report& report, const NodeClass& node, const NodeClass* usual);

/// Only the table of its ranks.
void write_ranks_table(Output& out, const NodeClass& node);

}  // namespace stepcheck
