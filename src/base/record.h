#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

/// Lists the members of a plain struct once, for comparing, folding, sending and saving.
///
/// The members' names are the keys of the snapshot format. A key that a snapshot lacks leaves the member at its
/// default, so a member can be added freely; renaming or retyping one needs a new format version.
#define STEPCHECK_RECORD(Type, ...)                                \
    bool operator==(const Type&) const = default;                  \
    static constexpr std::string_view member_names = #__VA_ARGS__; \
    auto members() { return std::tie(__VA_ARGS__); }               \
    auto members() const { return std::tie(__VA_ARGS__); }

namespace stepcheck {

template <class T>
concept Record = requires {
    T::member_names;
};

/// An enum whose values have names in files and reports. Beside it stands `spellings(E)`, which lists them in order.
template <class E>
concept SpelledEnum = requires(E value) {
    spellings(value);
};

template <SpelledEnum E>
std::string to_string(E value) {
    return spellings(value).at(static_cast<std::size_t>(value));
}

template <SpelledEnum E>
std::optional<E> spelled(std::string_view name) {
    const auto names = spellings(E{});
    const auto match = std::find(names.begin(), names.end(), name);
    return match == names.end() ? std::nullopt : std::optional(static_cast<E>(match - names.begin()));
}

}  // namespace stepcheck
