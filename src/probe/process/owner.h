#pragma once

#include "snapshot/mask.h"

namespace stepcheck {

/// By the variables alone, so it cannot hang.
Owner owner_by_variables(const Environment& environment);

/// The same, completed from the file system and the user database.
Owner read_owner(const Environment& environment);

}  // namespace stepcheck
