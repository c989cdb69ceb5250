#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "base/lists.h"
#include "base/record.h"

namespace stepcheck {

// What is seen of a program while it runs.

/// A context with nothing in it takes less, on any GPU.
inline constexpr int most_context_mib = 1024;

/// The GPUs on which a rank has done something, by GCD.
struct GpuUse {
    bool has_runtime = false;  ///< It has started HIP or CUDA, so the driver knows it.
    std::vector<int> own;      ///< It has a compute queue there, and much of its memory.
    std::vector<int> stray;    ///< A queue and little memory, beside a GPU with much more.
    std::vector<int> held;     ///< Memory, and no queue.
    std::vector<int> touched() const { return flattened<int>({own, stray, held}); }
    STEPCHECK_RECORD(GpuUse, has_runtime, own, stray, held)
};

/// What a running rank has in common with its equals on other nodes.
struct Sighting {
    std::string command;  ///< The name of its program's file. No argument is ever kept.
    Fact<GpuUse> gpus = not_probed();
    /// The paths of those that have a `role_of`. Where they are unknown, so are the rank's variables.
    Fact<std::vector<std::string>> libraries = not_probed();
    STEPCHECK_RECORD(Sighting, command, gpus, libraries)
};

/// Means over the time that a rank was watched, its workers included. One busy CPU is 100 percent.
struct RankFigures {
    int process = 0;
    int workers = 0;  ///< The processes that it has started, such as data loaders.
    std::optional<int> busy_threads{};
    CpuSet busy_cpus{};  ///< Where those may run.
    int cpu_percent = 0;
    int workers_percent = 0;    ///< The workers' part of that.
    int wait_percent = 0;       ///< Time in which a thread was ready to run, and had no CPU.
    int wait_percent_ever = 0;  ///< The same since its start.
    int disk_percent = 0;       ///< Of the time in which one of its processes waited for a file.
    int gpu_mib = 0;            ///< The most that it had on its own GPUs.
    STEPCHECK_RECORD(RankFigures, process, workers, busy_threads, busy_cpus, cpu_percent, workers_percent, wait_percent,
                     wait_percent_ever, disk_percent, gpu_mib)
};

/// Of one GPU, with all processes on it.
struct GpuFigures {
    int gcd = 0;
    std::optional<int> load_percent{};  ///< The mean.
    std::optional<int> used_mib{};      ///< The most.
    std::optional<int> total_mib{};
    std::optional<int> watts{};  ///< The mean. Only the first GPU of a package has it, for all of them.
    std::vector<int> loads{};    ///< The load in equal parts of the time that was watched.
    STEPCHECK_RECORD(GpuFigures, gcd, load_percent, used_mib, total_mib, watts, loads)
};

/// What was measured of a step on one host.
struct Activity {
    std::vector<RankFigures> ranks;  ///< Parallel to Layout::ranks.
    std::vector<GpuFigures> gpus;    ///< Those that the job may open.
    double seconds = 0;              ///< For how long it was watched.
    int age = 0;                     ///< In seconds, of its oldest rank when that was last seen.
    bool has_ended = false;
    STEPCHECK_RECORD(Activity, ranks, gpus, seconds, age, has_ended)
};

/// What is known of a watched step as a whole.
struct Watch {
    /// The program has started its ranks itself, so no launcher has numbered or bound them.
    bool is_spawned = false;
    std::string job{};                        ///< As squeue names it, such as 4711_3.
    std::optional<int> exit_status{};         ///< Of the command that launched it.
    std::vector<std::string> silent_hosts{};  ///< Nodes of the job that gave no answer.
    STEPCHECK_RECORD(Watch, is_spawned, job, exit_status, silent_hosts)
};

}  // namespace stepcheck
