#pragma once

#include "base/json_codec.h"

namespace stepcheck {

/// Rewrites a snapshot of format 1 as format 2, losing no fact. What has the wrong type is left for `decode` to refuse.
void migrate_from_format_1(Json& document);

}  // namespace stepcheck
