#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/fact.h"
#include "gather/node.h"
#include "model/hardware.h"
#include "probe/target.h"
#include "probe/worker_process.h"
#include "worker/orders.h"

namespace stepcheck {

/// What a process has on one GPU.
struct Holding {
    bool has_queue = false;
    int mib = 0;
};

/// A process that has started HIP or CUDA.
struct GpuClient {
    std::optional<std::vector<int>> allowed{};  ///< The GCDs that its device cgroup lets through, if the driver says.
    std::map<int, Holding> holdings{};          ///< By GCD.
    bool has_unnamed_gpu = false;               ///< It has a queue on one that this process may not identify.
};

struct GpuLook {
    Fact<std::map<int, GpuClient>> clients = not_probed();  ///< By process.
    bool has_strangers = false;            ///< The driver lists a process that is not known to be this user's.
    std::map<int, GpuReading> readings{};  ///< By GCD, of those that this process may open.
};

/// Reads the files of AMD's driver, or asks NVML. It opens no GPU, and reads nothing that would make the driver lock
/// one.
class GpuMeter {
public:
    /// On NVIDIA's nodes it adds the GPUs that only NVML knows to `node`.
    GpuMeter(const Target& target, NodeReading& node);

    /// Only the processes for which `is_wanted` holds are looked at.
    GpuLook read(const Hardware& hardware, const std::vector<int>& gcds, const std::function<bool(int)>& is_wanted);

private:
    Fact<std::vector<NvmlGpu>> ask_nvml();
    GpuClient read_client(int process) const;

    const Target& target_;
    std::map<int, int> gcd_of_id_;  // The driver's files name a GPU by an id of its own.
    std::optional<Worker> nvml_;
};

}  // namespace stepcheck
