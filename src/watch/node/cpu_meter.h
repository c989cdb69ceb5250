#pragma once

#include <optional>
#include <unordered_map>

#include "base/cpu_set.h"
#include "watch/node/processes.h"

namespace stepcheck {

/// What the threads of some processes have done since the last look.
struct CpuUse {
    double run_seconds = 0;
    double wait_seconds = 0;
    double wait_seconds_ever = 0;
    std::optional<int> busy_threads{};  ///< Nothing where the kernel keeps no times for threads.
    CpuSet busy_cpus{};
    CpuSet cpus{};  ///< Where any of the threads may run.

    CpuUse& operator+=(const CpuUse& more);
};

/// Reads the kernel's counters for the threads of one process. ROCr's event thread lets itself run on every CPU, so a
/// thread with a wider mask than the main one has no say in where the process is.
class CpuMeter {
public:
    /// With `is_new`, all that the process has done counts. Otherwise the first reading only sets the mark.
    explicit CpuMeter(bool is_new) : has_mark_(is_new) {}

    /// `seconds` is the time since the last reading, or since the start of a new process.
    CpuUse read(const Process& process, double seconds);

private:
    struct ThreadTimes {
        double run = 0;
        double wait = 0;
    };

    bool has_mark_;
    double cpu_seconds_ = 0;
    std::unordered_map<int, ThreadTimes> threads_;
    CpuSet main_cpus_;
    CpuUse at_rest_;  // What a reading gives while the process does nothing.
};

}  // namespace stepcheck
