#pragma once

#include "derive/run.h"

namespace stepcheck {

/// The first thing between a node's GPUs and a rank that sees none.
struct Obstacle {
    enum class Kind { no_gpu, cgroup, variable, runtime };
    Kind kind;
    std::string words;
    const Filter* filter = nullptr;  ///< For a variable.
};

Obstacle obstacle_of(const NodeClass& node, int rank);

/// A device file that ROCm needs and that the rank lacks the permission for, or "".
std::string forbidden_file(const NodeClass& node, int rank);

}  // namespace stepcheck
