#pragma once

#include <string>
#include <vector>

#include "model/hardware.h"
#include "model/rank.h"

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

}  // namespace stepcheck
