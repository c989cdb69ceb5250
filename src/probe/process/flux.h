#pragma once

#include "base/environment.h"
#include "base/fact.h"

namespace stepcheck {

/// Whether this process runs on the nodes of a Flux allocation. A shell from `flux proxy` is somewhere else.
bool is_in_flux_allocation(const Environment& environment);

/// The nodes of that allocation. Its shell has no variable for them, so Flux is asked.
Fact<int> flux_node_count(const Environment& environment);

}  // namespace stepcheck
