#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>

#include "base/cpu_set.h"
#include "base/error.h"
#include "fix/action.h"

namespace stepcheck {

// NOLINTNEXTLINE(readability-identifier-naming): the name that GoogleTest looks for
inline void PrintTo(const CpuSet& cpus, std::ostream* out) { *out << to_string(cpus); }

namespace test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// The message of the InputError that `action` throws, or "" if it throws none.
template <class Action>
std::string refusal(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

}  // namespace test
}  // namespace stepcheck
