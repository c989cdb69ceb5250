#pragma once

#include <string>
#include <vector>

#include "stepcheck/record.h"

namespace stepcheck {

/// What identifies the user who runs stepcheck. It is never saved.
struct Owner {
    std::vector<std::string> names;
    std::string home;
    std::string real_home;  ///< Without symbolic links. Empty if unknown.
    STEPCHECK_RECORD(Owner, names, home, real_home)
};

}  // namespace stepcheck
