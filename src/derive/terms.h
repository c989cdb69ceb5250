#pragma once

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// What a vendor calls things.
struct Terms {
    std::string variable;  ///< The one that a scheduler sets to select GPUs.
    Api runtime;
    std::string device;
    std::string driver;
};

Terms terms_of(const Hardware& hardware);

/// "GCD 4", "GCDs 4-5", and on NVIDIA's nodes "GPU 4".
std::string gcd_words(const Hardware& hardware, const std::vector<int>& gcds);

/// "core 3", "cores 1-7".
std::string core_words(const Hardware& hardware, const CpuSet& cpus);
/// "6 of 8 ranks on each node", or "on node1" where there is one of the kind.
std::string share_of_ranks(const NodeClass& node, const std::vector<int>& positions);

}  // namespace stepcheck
