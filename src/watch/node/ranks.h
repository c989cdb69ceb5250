#pragma once

#include <set>
#include <string>
#include <vector>

#include "watch/node/processes.h"

namespace stepcheck {

/// The process that is a rank, and all that it has started.
struct FoundRank {
    const Process* main = nullptr;
    std::vector<const Process*> workers{};
    bool uses_gpu = false;
};

/// The ranks among these processes, in the order of their numbers within each family. Launchers and wrappers are left
/// out. A family is one rank, unless several of its processes use a GPU each for itself. `launchers` are the families
/// that have ever started another, and gains those that do so now.
std::vector<FoundRank> find_ranks(const Processes& processes, const std::set<int>& gpu_users,
                                  std::set<std::string>& launchers);

}  // namespace stepcheck
