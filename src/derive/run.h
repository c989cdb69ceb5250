#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck {

/// A GPU that a rank's runtime returned. Its position in the rank's list is its HIP index.
struct SeenGpu {
    int gcd = -1;  ///< -1 where the node's description has no such GPU.
    PciAddress pci;
};

/// Nodes that are alike: a layout with its hardware and software, and the hosts that have it.
struct NodeClass {
    const Hardware& hardware;
    const Software& software;
    const Layout& layout;
    const std::vector<Rank>& ranks;
    std::vector<const Host*> hosts;  ///< Never empty, and in rank order.
    /// For each rank, the runtime's devices joined to the node's GPUs.
    std::vector<Fact<std::vector<SeenGpu>>> gpus;

    /// The GCDs that a rank sees, in HIP's order. None where that is unknown.
    std::vector<int> gcds_of(int rank) const;
    /// A rank's number on the first host, for examples.
    int number_of(int rank) const { return hosts.front()->ranks[rank]; }
    std::vector<std::string> host_names() const;
    /// Whether no rank may open that GPU, so that the driver did not show its links.
    bool is_hidden(int gcd) const;
    /// Whether every rank that was started here has answered.
    bool complete() const { return static_cast<int>(ranks.size()) >= layout.expected_ranks; }
};

/// A step, a shell or a plan, made ready for judging and showing. It refers to the snapshot, which must outlive it.
struct Run {
    const Snapshot& snapshot;
    const Step& step;
    const Site& site;
    std::vector<NodeClass> classes;  ///< Never empty. The most common kind comes first.
};

Run derive_run(const Snapshot& snapshot);

/// The first known value that `get` gives for any rank, else the first reason.
template <class Getter>
auto first_known(const Run& run, Getter get) {
    auto result = get(run.classes.front().ranks.front());
    for (const NodeClass& node : run.classes) {
        for (const Rank& rank : node.ranks) {
            if (result) return result;
            if (auto other = get(rank)) result = other;
        }
    }
    return result;
}

}  // namespace stepcheck
