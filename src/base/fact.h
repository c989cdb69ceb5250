#pragma once

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace stepcheck {

/// Why something could not be learned, in words that fit after "not checked: ".
struct Unknown {
    std::string reason;
    bool operator==(const Unknown&) const = default;
};

/// What was seen, or why it was not.
template <class T>
using Fact = tl::expected<T, Unknown>;

inline tl::unexpected<Unknown> unknown(std::string reason) { return tl::unexpected(Unknown{std::move(reason)}); }

/// The initial value of a fact in a record.
inline tl::unexpected<Unknown> not_probed() { return unknown("not probed"); }

/// What was seen, or else an empty value.
template <class T>
const T& or_empty(const Fact<T>& fact) {
    static const T empty{};
    return fact ? *fact : empty;
}

}  // namespace stepcheck
