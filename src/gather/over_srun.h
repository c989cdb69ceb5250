#pragma once

// `doctor --compute`: one doctor on the login node starts others through srun, and reads their snapshots.

#include <string>
#include <vector>

#include "base/output.h"
#include "model/snapshot.h"
#include "os/deadline.h"

namespace stepcheck {

/// The switch that makes `doctor` the other side.
inline constexpr const char* compute_side_option = "as-compute-side";

struct ComputeRequest {
    std::vector<std::string> srun_options;
    std::optional<std::string> app;
    Seconds timeout{};  ///< As the user gave it.
    Deadline deadline;
};

/// The snapshots of the nodes that srun gives, joined. It says on `progress` that it is waiting, and passes on what
/// srun says. At the timeout or an interruption it has srun give the job up. The reason for a failure holds srun's
/// words.
Fact<Snapshot> ask_compute_side(const Environment& environment, const ComputeRequest& request, Output& progress);

/// Prints this node's snapshot in the form that `ask_compute_side` reads.
void answer_login_side(const Snapshot& snapshot, const Environment& environment);

/// Adds the compute nodes' hosts to the login node's snapshot, with ranks that follow on.
void append_compute_side(Snapshot& login, const Snapshot& compute);

}  // namespace stepcheck
