#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "base/pci_address.h"
#include "base/record.h"

namespace stepcheck {

struct NumaDomain {
    int id = 0;
    CpuSet cpus;
    STEPCHECK_RECORD(NumaDomain, id, cpus)
};

enum class Vendor { amd, nvidia };
constexpr auto spellings(Vendor) { return std::array{"AMD", "NVIDIA"}; }

/// One device as HIP counts them: a GCD of an MI250X, a whole card, or a partition of an MI300.
struct Gpu {
    PciAddress pci;  ///< As the PCI bus has it, so equal in all partitions of a device.
    int partition = 0;
    Vendor vendor = Vendor::amd;
    std::string model;
    std::string gfx;   ///< Such as "gfx90a". Empty where the driver does not say.
    std::string uuid;  ///< As in ROCR_VISIBLE_DEVICES. In a snapshot it may be a stand-in: see Host::gpu_uuids.
    int package = 0;   ///< Equal for the GCDs of one card. -1 where a cgroup hides that.
    int render_minor = -1;
    CpuSet nearest_cpus;  ///< An L3 group where the wiring is known, else NUMA domains. Empty if unknown.
    STEPCHECK_RECORD(Gpu, pci, partition, vendor, model, gfx, uuid, package, render_minor, nearest_cpus)
};

/// A direct xGMI connection between two GCDs, with `from` below `to`.
struct GpuLink {
    int from = 0;
    int to = 0;
    int megabytes_per_second = 0;  ///< In each direction.
    STEPCHECK_RECORD(GpuLink, from, to, megabytes_per_second)
};

struct Nic {
    std::string name;
    PciAddress pci;
    CpuSet nearest_cpus;
    STEPCHECK_RECORD(Nic, name, pci, nearest_cpus)
};

/// A whole node, whatever part of it the job may use. Lists are indexed by the numbers that reports show.
struct Hardware {
    std::string board;
    std::string cpu_model;
    std::vector<CpuSet> cores;
    std::vector<CpuSet> l3_groups;
    std::vector<NumaDomain> numa;
    std::vector<Gpu> gpus;  ///< Indexed by GCD number.
    std::vector<GpuLink> links;
    std::vector<Nic> nics;  ///< The fast ones, where the node has such.
    /// AMD accelerators on the PCI bus that the driver does not offer.
    std::vector<PciAddress> driverless_gpus;

    bool is_nvidias() const { return !gpus.empty() && gpus.front().vendor == Vendor::nvidia; }
    STEPCHECK_RECORD(Hardware, board, cpu_model, cores, l3_groups, numa, gpus, links, nics, driverless_gpus)
};

}  // namespace stepcheck
