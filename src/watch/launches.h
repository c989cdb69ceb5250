#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/environment.h"
#include "model/activity.h"
#include "model/snapshot.h"
#include "slurm/records.h"
#include "snapshot/fold.h"

namespace stepcheck {

/// Puts the nodes' snapshots together, one for each step. Only one node's is unpacked at a time.
class LaunchFolder {
public:
    /// `job` is null for this host's own processes.
    void add(Snapshot part, const JobRecord* job);

    /// Those that use GPUs first, and then the largest.
    std::vector<Snapshot> finish() &&;

private:
    struct Parts {
        Folder folder;
        Watch watch;
        Environment job_variables;
    };

    std::map<std::string, Parts> launches_;
};

}  // namespace stepcheck
