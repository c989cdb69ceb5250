#pragma once

#include "cli/command.h"

namespace stepcheck {

/// What `stepcheck exec` does to this process.
struct Place {
    std::optional<CpuSet> cpus;
    /// Variables to set, after all that select GPUs have been removed. If empty, those are left as they are.
    Environment variables;
};

/// This rank's place, apart from the other ranks of its node. What it cannot have of its request is said on standard
/// error, or if it cannot run at all, in an InputError.
Place find_place(const Invocation& invocation);

}  // namespace stepcheck
