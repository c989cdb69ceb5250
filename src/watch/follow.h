#pragma once

#include <string>
#include <vector>

#include "base/environment.h"
#include "model/snapshot.h"
#include "os/deadline.h"
#include "os/foreground.h"
#include "watch/node/node_side.h"

namespace stepcheck {

/// What was seen of a command.
struct Followed {
    std::vector<Snapshot> snapshots;
    std::string trouble;
};

/// Watches a command that has just been started, until it ends: its processes on this host, and the steps that its
/// sruns start. `patience` is for the last answers.
Followed follow(Foreground& command, const Environment& environment, const WatchOrders& orders, Seconds patience);

}  // namespace stepcheck
