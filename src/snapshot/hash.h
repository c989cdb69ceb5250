#pragma once

#include <cstddef>

#include "base/record.h"

namespace stepcheck {

/// A hash of any STEPCHECK_RECORD, equal for equal values.
template <class T>
std::size_t hash_of(const T& value) {
    std::size_t hash = 0;
    const auto mix = [&hash](const auto& part) {
        constexpr std::size_t odd_multiplier = 0x9e3779b97f4a7c15;
        hash = ((hash ^ (hash >> 29)) + hash_of(part) + 1) * odd_multiplier;
    };
    if constexpr (Record<T>) {
        std::apply([&](const auto&... members) { (mix(members), ...); }, value.members());
    } else if constexpr (requires { value.has_value(); }) {
        if (value) mix(*value);
        if constexpr (requires { value.error(); }) {
            if (!value) mix(value.error().reason);
        }
    } else if constexpr (requires { std::hash<T>{}(value); }) {
        hash = std::hash<T>{}(value);
    } else if constexpr (requires { value.begin(); }) {
        for (const auto& element : value) mix(element);
    } else if constexpr (requires { value.second; }) {
        mix(value.first);
        mix(value.second);
    } else {
        mix(to_string(value));
    }
    return hash;
}

}  // namespace stepcheck
