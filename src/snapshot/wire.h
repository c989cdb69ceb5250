#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.h"

namespace stepcheck {

/// A snapshot as compressed bytes for another rank of the same job. An empty one takes none.
std::string pack_snapshot(const Snapshot& snapshot);
Snapshot unpack_snapshot(std::string_view bytes);

}  // namespace stepcheck
