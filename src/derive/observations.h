#pragma once

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// What stands out in the figures of a watched step, a sentence each. A healthy job can show each of these, so none is
/// a finding.
std::vector<std::string> observations_of(const Run& run);

}  // namespace stepcheck
