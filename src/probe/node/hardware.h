#pragma once

#include "os/data_files.h"
#include "probe/node/kfd.h"
#include "probe/node/topology.h"
#include "worker/orders.h"

namespace stepcheck {

/// A row of data/gpus.
struct GpuModel {
    int id = 0;  ///< AMD's PCI device id.
    std::string name;
    std::string gfx;
    int package_lanes = 0;  ///< Two GCDs with this many xGMI links between them are one package.
    STEPCHECK_RECORD(GpuModel, id, name, gfx, package_lanes)
};

/// Throws InputError for a bad file.
std::vector<GpuModel> read_gpu_models(const Environment& environment, DataScope scope = DataScope::all);

/// One description from what hwloc, the driver and rocm-smi each know, joined by PCI address.
/// The GPUs are the driver's. Where it has none, they are NVIDIA's on the bus.
Hardware assemble_hardware(const Topology& topology, const std::vector<KfdGpu>& driver_gpus,
                           const std::vector<SmiGpu>& smi_gpus, const std::vector<GpuModel>& models);

/// The same from an hwloc file alone, whose GPUs are in rocm-smi's order if it says, else in that of the bus.
Hardware assemble_hardware(const Topology& topology, const std::vector<GpuModel>& models);

/// The GCDs that a process with these render nodes cannot open.
std::vector<int> denied_gcds(const Hardware& hardware, const std::vector<int>& render_minors);

}  // namespace stepcheck
