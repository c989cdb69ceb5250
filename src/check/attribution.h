#pragma once

#include <vector>

#include "check/check.h"

namespace stepcheck {

/// A finding on one kind of node, or with no node on the whole job, with rank numbers and hosts filled in.
struct Occurrence {
    Finding finding;
    const NodeClass* node = nullptr;
};

/// All that one check has found.
struct Found {
    const Check* check = nullptr;
    bool is_muted = false;
    std::vector<Occurrence> occurrences{};
    std::vector<Consequence> consequences{};
    bool passed = false;           ///< On some node.
    std::optional<Unknown> gap{};  ///< Why it was not checked on some node.
};

/// Takes out of each finding the ranks and hosts where its cause was found too, and lists it among the consequences of
/// the first cause in that chain which is left. Notes and muted findings are the cause of nothing.
void attribute_to_causes(std::vector<Found>& found);

}  // namespace stepcheck
