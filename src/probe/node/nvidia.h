#pragma once

#include <string>
#include <vector>

#include "model/hardware.h"
#include "model/rank.h"
#include "probe/target.h"

namespace stepcheck {

/// A GPU as NVIDIA's kernel driver lists it. A container shows only those that it was given.
struct NvidiaGpu {
    PciAddress pci;
    std::string model;
    std::string uuid;
    int minor = -1;  ///< The N of /dev/nvidiaN.
    STEPCHECK_RECORD(NvidiaGpu, pci, model, uuid, minor)
};

bool has_nvidia_driver(const Target& target);

/// From /proc/driver/nvidia/gpus, or another directory of that form.
std::vector<NvidiaGpu> read_nvidia_gpus(const Target& target,
                                        const std::string& directory = "/proc/driver/nvidia/gpus");

/// The N of each /dev/nvidiaN that this process may open.
std::vector<int> openable_nvidia_minors(const Target& target);

/// Gives the NVIDIA GPUs of the PCI bus what the driver knows of them. On a node without AMD GPUs it also adds those
/// that only the driver or a rank's runtime knows, as in a sandbox that shows no PCI bus.
void add_nvidia_gpus(Hardware& hardware, const std::vector<NvidiaGpu>& driver_gpus, const std::vector<Rank>& ranks);

}  // namespace stepcheck
