#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/pci_address.h"
#include "base/record.h"
#include "probe/target.h"

namespace stepcheck {

struct KfdLink {
    int to = 0;  ///< A GCD.
    int lanes = 0;
    int megabytes_per_second = 0;
    STEPCHECK_RECORD(KfdLink, to, lanes, megabytes_per_second)
};

/// A GPU node of the driver's topology. Its position in the list is its GCD number.
struct KfdGpu {
    bool readable = false;  ///< A device cgroup makes the rest unreadable.
    PciAddress location;    ///< A partition's number may be in the function.
    int device_id = 0;
    int gfx_version = 0;
    bool has_sramecc = false;
    int render_minor = -1;
    std::uint64_t unique_id = 0;
    int cpu_node = -1;  ///< The NUMA domain that it is attached to.
    std::vector<KfdLink> xgmi;
    int node = -1;  ///< Its number among all of the topology's nodes.
    STEPCHECK_RECORD(KfdGpu, readable, location, device_id, gfx_version, has_sramecc, render_minor, unique_id, cpu_node,
                     xgmi, node)
};

inline constexpr const char* kfd_topology_directory = "/sys/class/kfd/kfd/topology";

std::vector<KfdGpu> read_kfd_gpus(const Target& target, const std::string& directory = kfd_topology_directory);

/// Fills the gaps in `gpus` with what another process could read.
void merge_kfd_gpus(std::vector<KfdGpu>& gpus, const std::vector<KfdGpu>& other);

/// Fills the gaps from the render nodes in /sys/class/drm, which no cgroup hides. The driver adds a GPU to both lists
/// at once, so they are in one order. Does nothing unless the counts and all GPUs that could be read bear that out.
void infer_hidden_gpus(const Target& target, std::vector<KfdGpu>& gpus);

}  // namespace stepcheck
