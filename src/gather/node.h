#pragma once

#include "probe/node/hardware.h"
#include "probe/node/nvidia.h"
#include "probe/node/smi.h"
#include "probe/process/launcher.h"

namespace stepcheck {

/// What one rank tells its node's leader.
struct RankReport {
    Rank rank;
    int number = 0;
    int launcher_rank = 0;
    std::vector<int> thread_cpus;
    std::vector<int> render_minors;
    std::vector<KfdGpu> driver_gpus;  ///< Only from a rank in a device cgroup, whose GPUs the leader may not read.
    std::vector<Transfer> transfers;
    STEPCHECK_RECORD(RankReport, rank, number, launcher_rank, thread_cpus, render_minors, driver_gpus, transfers)
};

/// A report of this process with all that needs no worker.
RankReport start_report(const Target& target, const CpuSet& cpus, const Task& task);

/// The node itself, as read in one process.
struct NodeReading {
    Topology topology;
    std::vector<KfdGpu> driver_gpus;
    Allocation allocation;
    std::vector<NvidiaGpu> nvidia_gpus{};
    std::vector<int> used_mib{};  ///< For each of the topology's GPUs, or -1.
    STEPCHECK_RECORD(NodeReading, topology, driver_gpus, allocation, used_mib, nvidia_gpus)
};

/// Without a topology, `topology` has no cores.
NodeReading read_node(const Target& target);

/// What data files add to a reading: the names of GPUs, and their packages. A binding needs neither.
struct NodeTables {
    std::vector<GpuModel> models;
    std::vector<Hardware> boards;
    STEPCHECK_RECORD(NodeTables, models, boards)
};

/// Throws InputError for a bad file.
NodeTables read_node_tables(const Environment& environment, DataScope scope = DataScope::all);

/// The hardware and the layout of a node from its reading and its ranks. Sorts `reports` by local id.
std::pair<Hardware, Layout> combine_ranks(const Target& target, NodeReading node, const std::vector<SmiGpu>& smi_gpus,
                                          std::vector<RankReport>& reports, const NodeTables& tables);

/// All that only the leader of a node asks. It starts at once and runs alongside.
class NodeProbe {
public:
    /// Without an origin it reads no software, and `finish` has to be given that.
    NodeProbe(const Target& target, const std::optional<App>& app, std::optional<Origin> origin);

    /// Waits for the answers, and adds any failure to the leader's own rank.
    void finish(Rank& leader, const Deadline& deadline, const std::optional<Fact<Software>>& given);
    /// A snapshot of this node alone, without its step.
    Snapshot snapshot(std::vector<RankReport> reports, const Task& task, bool keeps_uuids) const;

private:
    const Target& target_;
    Worker hardware_reader_;
    Worker software_reader_;
    SmiProbe smi_;
    std::optional<App> app_;
    NodeReading node_;
    NodeTables tables_;
    Software software_;
    std::vector<SmiGpu> smi_gpus_;
};

}  // namespace stepcheck
