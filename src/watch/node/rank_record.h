#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "model/activity.h"
#include "model/hardware.h"
#include "model/rank.h"
#include "probe/target.h"
#include "watch/node/cpu_meter.h"
#include "watch/node/gpu_meter.h"
#include "watch/node/processes.h"
#include "watch/node/ranks.h"

namespace stepcheck {

/// What one look shows of all ranks of a node.
struct Look {
    const Processes& processes;
    const GpuLook& gpus;
    const Hardware& hardware;
    double time = 0;     ///< In `uptime_seconds`.
    double seconds = 0;  ///< Since the last look.
    double start = 0;    ///< All that a process does counts if it started after this.
};

/// The GPUs of a process, from the most that it had on each.
GpuUse gpu_use_of(const std::map<int, Holding>& holdings);

/// All that has been seen of one rank.
class RankRecord {
public:
    void add(const FoundRank& found, const Look& look);

    const Process& process() const { return main_; }
    const Target& target() const { return target_; }
    bool has_used_gpu() const { return has_used_gpu_; }
    double last_seen() const { return last_seen_; }
    double age() const { return last_seen_ - started_; }
    /// The GCDs that its device cgroup lets through, where the driver has said.
    const std::optional<std::vector<int>>& allowed_gcds() const { return client_.allowed; }

    Sighting sighting() const;
    Rank rank(const Hardware& hardware) const;
    RankFigures figures() const;

private:
    void add_gpus(const Look& look);
    void add_cpus(const FoundRank& found, const Look& look);

    Process main_;
    Target target_;
    double started_ = 0;
    double last_seen_ = 0;
    Fact<Mappings> mappings_ = not_probed();
    double age_at_mappings_ = 0;

    GpuClient client_;
    bool is_client_ = false;
    bool has_used_gpu_ = false;
    std::optional<Unknown> why_no_gpus_;

    std::map<int, CpuMeter> meters_;
    CpuUse latest_;
    CpuSet busy_cpus_;
    int workers_ = 0;
    double seconds_ = 0;
    double run_ = 0;
    double workers_run_ = 0;
    double wait_ = 0;
    double disk_ = 0;
    double busy_thread_seconds_ = 0;
};

}  // namespace stepcheck
