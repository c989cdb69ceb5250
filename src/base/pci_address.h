#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "base/fact.h"

namespace stepcheck {

struct PciAddress {
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned device = 0;
    unsigned function = 0;

    /// Reads "0000:c1:00.0", in either case.
    static Fact<PciAddress> parse(std::string_view text);

    /// Function 0 of the same device. ROCm puts a partition's number in the function, which the PCI bus knows nothing
    /// of.
    PciAddress slot() const { return {domain, bus, device, 0}; }

    auto operator<=>(const PciAddress&) const = default;
};

std::string to_string(const PciAddress& address);

}  // namespace stepcheck
