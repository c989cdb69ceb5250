#pragma once

#include "model/snapshot.h"

namespace stepcheck {

/// Throws InputError unless every index is in range, parallel lists agree and every count is within its limit.
/// The rest of the program relies on that.
void validate_snapshot(const Snapshot& snapshot);

}  // namespace stepcheck
