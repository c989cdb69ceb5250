#pragma once

#include <fmt/core.h>

#include <string>

namespace stepcheck {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

template <class T>
decltype(auto) as_printed(const T& value) {
    if constexpr (requires { to_string(value); }) {
        return to_string(value);
    } else {
        return value;
    }
}

/// fmt::format, which also takes each of our values that has a `to_string`. Header-only fmt is compiled once, behind
/// format_packed, instead of in every file.
template <class... Arguments>
std::string strfmt(fmt::format_string<decltype(as_printed(std::declval<const Arguments&>()))...> pattern,
                   const Arguments&... arguments) {
    const auto format = [&](const auto&... values) { return format_packed(pattern, fmt::make_format_args(values...)); };
    return format(as_printed(arguments)...);
}

}  // namespace stepcheck
