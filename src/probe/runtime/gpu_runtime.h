#pragma once

#include "model/app.h"
#include "probe/target.h"
#include "probe/worker_process.h"
#include "worker/orders.h"

namespace stepcheck {

/// By what the program links, else by the node's driver. HIP's being installed says nothing: distributions put it on
/// machines with NVIDIA GPUs too.
GpuChoice choose_gpu_runtime(const Target& target, const std::optional<App>& app);

/// Asks the runtime that the program would load which GPUs this rank sees. It starts at once and runs alongside.
class GpuProbe {
public:
    GpuProbe(const Environment& environment, const GpuChoice& choice);
    /// Fills in `runtime` and `devices`, and adds any failure.
    void finish(Rank& rank, const Deadline& deadline);

private:
    Api api_;
    std::string absence_;
    Worker worker_;
};

/// Why bytes cannot be copied to and from the device of that index. Nothing if they can.
std::optional<std::string> why_copies_fail(const GpuChoice& choice, int device, const Environment& environment,
                                           const Deadline& deadline);

}  // namespace stepcheck
