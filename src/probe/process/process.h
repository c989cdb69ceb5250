#pragma once

#include <string>
#include <vector>

#include "model/rank.h"

namespace stepcheck {

/// Which GPU device files this process may use. Nothing is opened, so a wedged GPU cannot hold it up.
struct DeviceAccess {
    std::vector<int> render_minors;  ///< Those that it may open.
    bool restricted = false;         ///< A device cgroup denies it some.
    std::vector<std::string> forbidden_files;
};

DeviceAccess read_device_access();

/// What this process knows of itself without any worker: all of a Rank but what `DeviceAccess` and workers give.
Rank read_own_rank(const Environment& environment, const CpuSet& cpus, int local_id);

std::string host_name();

/// These give zero or nothing for a process that has gone or cannot be read.
int parent_of_process(int process);
std::string process_name(int process);
std::vector<std::string> arguments_of_process(int process);
Environment initial_environment_of(int process);

}  // namespace stepcheck
