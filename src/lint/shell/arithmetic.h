#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace stepcheck {

/// The value of an expression in $(( )), whose names `value_of` looks up. Nothing where a part is unknown or unusual.
std::optional<long long> evaluate_arithmetic(std::string_view text,
                                             const std::function<std::string(const std::string&)>& value_of);

}  // namespace stepcheck
