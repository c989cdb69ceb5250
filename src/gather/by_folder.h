#pragma once

#include "gather/schedule.h"
#include "probe/process/launcher.h"
#include "probe/worker_process.h"

namespace stepcheck {

/// Brings the nodes' snapshots together without MPI, as files in a private directory that they share.
///
/// Each node's leader leaves a mark there as it starts, so that the others know whom to wait for. The node of rank 0
/// then calls with a random word, which keeps out what a killed run has left. The others answer with a file each, and
/// know that it was taken when it goes. All of that happens in a child, since the file system may hang.
class FolderPost {
public:
    FolderPost(const Environment& environment, const Task& task, const Schedule& schedule);
    FolderPost(const FolderPost&) = delete;
    FolderPost& operator=(const FolderPost&) = delete;
    ~FolderPost();

    /// The whole job in the node of rank 0, and an empty snapshot in the others. Else why this node is on its own.
    Fact<Snapshot> exchange(const Snapshot& part);

private:
    const Schedule& schedule_;
    Worker courier_;
};

}  // namespace stepcheck
