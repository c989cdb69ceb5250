#pragma once

#include <functional>

#include "check/judge.h"
#include "train/exercise.h"

namespace stepcheck {

/// What a trainee hands in.
struct Attempt {
    const Run& run;
    const Assessment& assessment;
    std::optional<std::string> answer;
};

/// What is off, in words that describe the step and never the remedy. Empty if nothing is.
/// A goal whose facts are unknown is not reached.
using Shortfall = Fact<std::string>;

struct Goal {
    std::string statement;
    std::function<Shortfall(const Attempt&)> judge;
};

/// In the order in which a trainee would work on them. They refer to `aim`, which must outlive them.
std::vector<Goal> goals_of(const Aim& aim);

}  // namespace stepcheck
