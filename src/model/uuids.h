#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck {

/// Puts stand-ins such as "GPU-<gcd4>" for the GPUs' UUIDs, in the hardware and in the ranks' variables, so that nodes
/// which differ in nothing else fold. Returns the real ones, by GCD. Where a variable holds something else that looks
/// like a UUID, its meaning depends on the real ones: then nothing is changed and none are returned.
std::vector<std::string> replace_uuids(Hardware& hardware, std::vector<Rank>& ranks);

/// A variable's value as it was on `host`, as far as the host kept its UUIDs.
std::string restore_uuids(std::string value, const Hardware& hardware, const Host& host);

}  // namespace stepcheck
