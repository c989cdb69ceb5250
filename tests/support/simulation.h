#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck::test {

/// A job of LUMI-G nodes with eight ranks each, made up and then gathered by the real tree code in one process.
struct Simulation {
    int nodes = 1;
    /// May change the healthy snapshot of the node with that index.
    std::function<void(int index, Snapshot& node)> alter{};
    std::vector<int> dead_ranks{};  ///< They neither send nor receive.

    /// Runs every rank but 0, and returns what they send to rank 0, by sender.
    std::map<int, std::string> run_other_ranks() const;
    /// Runs rank 0 on those messages.
    Snapshot run_rank_0(std::map<int, std::string> messages) const;
    Snapshot run() const { return run_rank_0(run_other_ranks()); }
};

/// For Simulation::alter: makes nodes 7, 32, ..., 482 odd, in five ways by turns.
void make_odd_nodes(int index, Snapshot& node);

/// For Simulation::alter: gives every node a layout of its own.
void make_unique_node(int index, Snapshot& node);

}  // namespace stepcheck::test
