#pragma once

#include <optional>
#include <span>
#include <string>

namespace stepcheck {

/// Nothing where the script does not say.
using Truth = std::optional<bool>;

/// Of the words between the brackets of a test.
Truth evaluate_test(std::span<const std::string> words);

/// Whether a value fits a pattern of `case`.
Truth fits_pattern(const std::string& value, const std::string& pattern);

inline Truth negated(Truth truth) { return truth ? Truth(!*truth) : std::nullopt; }
inline Truth either(Truth one, Truth other) {
    return one == true || other == true ? Truth(true) : one && other ? Truth(false) : std::nullopt;
}

}  // namespace stepcheck
