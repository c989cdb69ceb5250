#pragma once

#include "base/fact.h"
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

/// What a GPU does at one moment, with all processes on it.
struct GpuReading {
    std::optional<int> load_percent{};
    std::optional<int> used_mib{};
    std::optional<int> total_mib{};
    std::optional<int> watts{};
    STEPCHECK_RECORD(GpuReading, load_percent, used_mib, total_mib, watts)
};

struct NvmlProcess {
    int id = 0;
    int mib = 0;
    STEPCHECK_RECORD(NvmlProcess, id, mib)
};

struct NvmlGpu {
    PciAddress pci;
    std::string model{};
    std::string uuid{};
    int minor = -1;
    GpuReading reading{};
    Fact<std::vector<NvmlProcess>> processes = not_probed();  ///< Those that have a context on it.
    STEPCHECK_RECORD(NvmlGpu, pci, model, uuid, minor, reading, processes)
};

}  // namespace stepcheck
