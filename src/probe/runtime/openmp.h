#pragma once

#include "probe/worker_process.h"

namespace stepcheck {

/// Asks the OpenMP runtime where this rank's threads would go. It starts at once and runs alongside.
class OpenMpProbe {
public:
    OpenMpProbe(Environment environment, bool wants_thread_cpus);
    /// Fills in `team` and adds any failure. Returns the CPU that each thread was on, if that was asked for.
    std::vector<int> finish(Rank& rank, const Deadline& deadline);

private:
    std::optional<Worker> worker_;
    bool wants_thread_cpus_;
    bool is_in_image_;
};

}  // namespace stepcheck
