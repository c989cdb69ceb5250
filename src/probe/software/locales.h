#pragma once

#include <vector>

#include "model/software.h"

namespace stepcheck {

/// Asks the C library for the locale of each category, where LC_ALL comes before LC_CTYPE and the like, and those
/// before LANG. A bad value that a good one overrides is not listed.
std::vector<BadLocale> find_bad_locales(const Environment& environment);

}  // namespace stepcheck
