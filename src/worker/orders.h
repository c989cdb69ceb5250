#pragma once

#include "model/rank.h"

namespace stepcheck {

// What only passes between a worker and its supervisor. The rest of their messages are records of model/.

/// The runtime that a rank's workers load.
struct GpuChoice {
    Api api = Api::hip;
    std::vector<std::string> libraries;
    STEPCHECK_RECORD(GpuChoice, api, libraries)
};

struct TransferOrder {
    double seconds = 0;         ///< For the whole test.
    double patience = 0;        ///< For one message.
    std::optional<int> device;  ///< Nothing in a rank that has no GPU to use.
    GpuChoice gpu;
    STEPCHECK_RECORD(TransferOrder, seconds, patience, device, gpu)
};

struct SmiGpu {
    PciAddress pci;  ///< Function 0, for every partition.
    int partition = 0;
    std::string serial{};
    int used_mib = -1;
    STEPCHECK_RECORD(SmiGpu, pci, partition, serial, used_mib)
};

}  // namespace stepcheck
