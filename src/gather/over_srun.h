#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "model/snapshot.h"
#include "os/deadline.h"

namespace stepcheck {

// Runs a probe on many nodes through srun, and reads their snapshots from its output.

struct SrunRequest {
    std::vector<std::string> srun_options;
    std::vector<std::string> arguments;  ///< Those that make stepcheck probe a node and call `send_over_srun`.
    Seconds timeout{};                   ///< As the user gave it.
    Deadline deadline;
};

/// The snapshots of the nodes that answer, folded. What srun says meanwhile goes to `progress`. At the deadline or an
/// interruption srun gives its job or step up. The reason for a failure holds srun's words.
Fact<Snapshot> gather_over_srun(const Environment& environment, const SrunRequest& request, Output& progress);

/// Prints a node's snapshot. `task` is this process's number in the step.
void send_over_srun(const Snapshot& snapshot, int task);

}  // namespace stepcheck
