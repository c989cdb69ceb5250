#pragma once

#include "report/report.h"

namespace stepcheck {

/// One page that needs no other file, no network and no script: the findings, and a drawing of each kind of node.
/// Its size does not grow with the number of nodes.
void write_html(Output& out, const Report& report);

}  // namespace stepcheck
