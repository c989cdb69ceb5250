#pragma once

#include <string>
#include <vector>

#include "model/hardware.h"
#include "probe/target.h"

namespace stepcheck {

/// A GPU on the PCI bus.
struct PciGpu {
    PciAddress pci;
    int vendor_id = 0;
    int device_id = 0;
    bool is_accelerator = false;  ///< Made for computing alone, as its PCI class says.
    bool has_compute_device = false;
    std::string model;
    std::string serial;
    std::vector<int> smi_indices;  ///< In an XML file made with rocm-smi: one for each partition.
    CpuSet nearest_cpus;
    STEPCHECK_RECORD(PciGpu, pci, vendor_id, device_id, is_accelerator, has_compute_device, model, serial, smi_indices,
                     nearest_cpus)
};

/// What hwloc knows of a node.
struct Topology {
    Hardware hardware;  ///< Without GPUs.
    std::vector<PciGpu> gpus;
    CpuSet allowed_cpus;
    STEPCHECK_RECORD(Topology, hardware, gpus, allowed_cpus)
};

/// This node, with the CPUs that the cgroup leaves out. It changes this process's HWLOC_ variables.
Fact<Topology> read_topology(const Target& target);

/// The node in the XML that lstopo writes. `name` is for the InputError that refuses other text.
Topology parse_topology(const std::string& text, const std::string& name);

}  // namespace stepcheck
