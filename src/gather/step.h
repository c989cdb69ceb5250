#pragma once

#include <functional>

#include "gather/node.h"
#include "gather/schedule.h"
#include "probe/runtime/mpi.h"

namespace stepcheck {

struct StepOptions {
    Task task;
    Step step;
    Seconds timeout{};
    Schedule schedule{timeout};
    std::optional<std::string> app{};
    std::optional<std::string> image{};
    Origin origin = Origin::probed;
    bool uses_mpi = true;
    bool wants_instants = false;     ///< Gather each thread's CPU and each GPU's UUID too.
    bool every_node_speaks = false;  ///< Where the nodes are not gathered, have each report, however many there are.
    /// Runs in every rank once its workers have answered, to do more with MPI before the gathering.
    std::function<void(MpiProbe& mpi, RankReport& report, const GpuChoice& gpu)> exercise{};
    /// Runs in every rank before anything else, and throws InputError if the step should not start.
    std::function<void()> check_input{};
};

/// Where nodes could not be gathered, this many report.
inline constexpr int most_nodes_to_speak = 8;

/// How much a rank that holds a snapshot should say of it.
enum class Voice {
    full,
    faults_only,  ///< One of many nodes that could not be gathered: one line, if something went wrong here.
    silent,       ///< One of too many even for that.
};

/// Every rank of a step calls this. It probes, gathers, and calls `report` in the ranks that end up with a snapshot:
/// rank 0 or another of its node, or where the nodes cannot be gathered, one on each. Returns what `report` did, and 0
/// in the other ranks.
int run_step(const Environment& environment, const CpuSet& cpus, const StepOptions& options,
             const std::function<int(Snapshot& snapshot, Voice voice)>& report);

}  // namespace stepcheck
