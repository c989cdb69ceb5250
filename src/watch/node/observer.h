#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.h"
#include "gather/node.h"
#include "model/hardware.h"
#include "model/snapshot.h"
#include "model/software.h"
#include "os/deadline.h"
#include "probe/target.h"
#include "watch/node/gpu_meter.h"
#include "watch/node/processes.h"
#include "watch/node/rank_record.h"
#include "watch/node/ranks.h"
#include "watch/node/series.h"

namespace stepcheck {

/// Looks at the ranks of a scope on this node, again and again, in bounded memory.
class Observer {
public:
    /// With `from_start`, all that a rank has done counts, and not only what it does from the first look on.
    Observer(const Scope& scope, const Environment& environment, bool from_start);

    /// Returns whether it found a rank that it had not seen.
    bool look();
    Seconds since_last_look() const { return Seconds{uptime_seconds() - last_look_}; }

    /// A snapshot of this node for each step that has been seen.
    std::vector<Snapshot> snapshots() const;

private:
    struct GpuRecord {
        Series load;
        Series watts;
        std::optional<int> used_mib;
        std::optional<int> total_mib;
    };

    /// One launch, which is usually a step.
    struct LaunchRecord {
        std::map<std::string, std::vector<RankRecord>> families;
        std::map<int, GpuRecord> gpus;
        std::set<int> gcds_of_others;
        double seconds = 0;
        double last_seen = 0;
        Allocation allocation;
        std::optional<std::vector<std::string>> libraries;  ///< Those from which `software` was made.
        Software software;

        std::vector<const RankRecord*> ranks() const;
    };

    /// What is read once.
    struct Node {
        explicit Node(const Target& target);

        NodeReading reading;
        NodeTables tables;
        GpuMeter meter;
        std::vector<int> own_minors;
        Hardware hardware;
        std::vector<int> open_gcds;
    };

    bool add_ranks(const std::vector<FoundRank>& ranks, const Look& look);
    void add_node(LaunchRecord& launch, const Look& look) const;
    void forget_old_launches(double now);
    Snapshot snapshot_of(const LaunchRecord& launch) const;

    Target own_;
    ProcessTable table_;
    double start_;
    double last_look_ = 0;
    std::optional<Node> node_;
    std::set<std::string> launchers_;
    std::map<std::string, LaunchRecord> launches_;
};

}  // namespace stepcheck
