#pragma once

#include "probe/target.h"
#include "probe/worker_process.h"
#include "worker/orders.h"

namespace stepcheck {

/// The memory in use on a device, from the file that rocm-smi reads, for those that a cgroup keeps from it.
std::optional<int> read_used_mib(const Target& target, const PciAddress& pci);

/// Asks rocm-smi-lib about the GPUs that this process's cgroup allows. It starts at once and runs alongside.
class SmiProbe {
public:
    explicit SmiProbe(const Environment& environment);
    /// None where the node has no driver or no such library.
    std::vector<SmiGpu> finish(std::vector<WorkerFailure>& failures, const Deadline& deadline);

private:
    std::optional<Worker> worker_;
};

}  // namespace stepcheck
