#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <tuple>

#include "base/fact.h"

namespace stepcheck {

/// A release number of up to three parts. Missing parts are zero.
struct Version {
    int major = 0;
    int minor = 0;
    int patch = 0;
    bool has_patch = true;  ///< False where the source names only the series, which is then shown as "6.4".

    /// Reads the number that `text` starts with, and ignores what follows: "6.3.1-48" is 6.3.1, and "22.05" is 22.5.
    static Fact<Version> parse(std::string_view text);

    auto operator<=>(const Version& other) const {
        return std::tie(major, minor, patch) <=> std::tie(other.major, other.minor, other.patch);
    }
    bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

std::string to_string(const Version& version);

}  // namespace stepcheck
