#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.h"
#include "probe/target.h"

namespace stepcheck {

/// What the GPU worker tries to load, in order. Every rank calls it.
std::vector<std::string> hip_candidates(const Target& target, const std::optional<App>& app);

/// Called once on each node, in a child process with a deadline. A shell is looked at more thoroughly than a step.
Software probe_software(const Target& target, const std::optional<App>& app, Origin origin);

}  // namespace stepcheck
