#pragma once

#include "report/report.h"

namespace stepcheck {

/// The tables of one kind of node: its ranks, their threads and its GPUs. What is as on `usual` is left out.
void write_node(Output& out, const Report& report, const NodeClass& node, const NodeClass* usual);

}  // namespace stepcheck
