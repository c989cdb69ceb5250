#pragma once

#include <string>
#include <vector>

#include "probe/process/launcher.h"

namespace stepcheck {

/// Which GPU device files this process may use. Nothing is opened, so a wedged GPU cannot hold it up.
struct DeviceAccess {
    std::vector<int> render_minors;  ///< Those that it may open.
    bool restricted = false;         ///< A device cgroup denies it some.
    std::vector<std::string> forbidden_files;
};

DeviceAccess read_device_access(const Target& target);

/// What is known of a process without any worker: all of a Rank but what `DeviceAccess` and workers give.
Rank read_rank(const Target& target, const CpuSet& cpus, const Task& task);

std::string host_name();

/// Zero for a process that has gone.
int parent_of(const Target& target);
bool has_controlling_terminal(const Target& target);

inline bool has_amd_device_files(const Target& target) {
    return target.exists("/dev/kfd") && target.exists("/dev/dri");
}

}  // namespace stepcheck
