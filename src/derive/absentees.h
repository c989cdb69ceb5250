#pragma once

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// The ranks that the launcher started and that were never heard from.
struct Absentees {
    int count = 0;
    std::vector<int> ranks;  ///< As far as their numbers are known.
    std::vector<std::string> hosts;
};

Absentees find_absentees(const Run& run);

}  // namespace stepcheck
