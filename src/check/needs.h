#pragma once

#include "check/check.h"

namespace stepcheck {

bool applies(const Check& check, const Run& run, const NodeClass& node);
/// Why the first of the facts among `needs` that the node lacks is unknown.
std::optional<Unknown> first_gap(const std::vector<Need>& needs, const NodeClass& node);

}  // namespace stepcheck
