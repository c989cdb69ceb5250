#pragma once

#include "os/deadline.h"
#include "plan/plan.h"
#include "probe/process/launcher.h"

namespace stepcheck {

/// What `stepcheck exec` does to this process.
struct Place {
    std::optional<CpuSet> cpus;
    /// Variables to set, after all that select GPUs have been removed. If empty, those are left as they are.
    Environment variables;
};

struct PlaceRequest {
    Request request;
    Task task;
    Site site;
    Seconds timeout;
    std::function<void(const std::string&)> warn;  ///< Is told what the rank cannot have of its request.
};

/// This rank's place, apart from the other ranks of its node. Throws InputError if it cannot run at all.
Place find_place(const Target& self, const CpuSet& cpus, const PlaceRequest& wanted);

}  // namespace stepcheck
