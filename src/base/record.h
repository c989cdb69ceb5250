#pragma once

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

}  // namespace stepcheck
