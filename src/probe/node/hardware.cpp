#include "probe/node/hardware.h"

#include <map>

#include "base/format.h"
#include "os/toml.h"

namespace stepcheck {
namespace {

constexpr int amd_vendor_id = 0x1002;

/// The last entry for a PCI device id, or an empty one.
GpuModel model_of(const std::vector<GpuModel>& models, int id) {
    const auto model = std::find_if(models.rbegin(), models.rend(), [&](const GpuModel& one) { return one.id == id; });
    return model == models.rend() ? GpuModel{} : *model;
}

std::string gfx_name(int version) {
    return strfmt("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
}

Gpu gpu_from_driver(const KfdGpu& node, const Topology& topology, const GpuModel& model) {
    Gpu gpu;
    // A virtual function has a function number of its own. A partition only borrows the field.
    gpu.pci = find_by(topology.gpus, &PciGpu::pci, node.location) != nullptr ? node.location : node.location.slot();
    gpu.partition = static_cast<int>(node.location.function - gpu.pci.function);
    gpu.model = model.name;
    gpu.gfx = node.gfx_version != 0 ? gfx_name(node.gfx_version) : model.gfx;
    gpu.uuid = node.unique_id != 0 ? strfmt("GPU-{:016x}", node.unique_id) : "GPU-XX";
    gpu.render_minor = node.render_minor;
    if (const PciGpu* const device = find_by(topology.gpus, &PciGpu::pci, gpu.pci)) {
        gpu.nearest_cpus = device->nearest_cpus;
    } else if (const NumaDomain* const domain = find_by(topology.hardware.numa, &NumaDomain::id, node.cpu_node)) {
        gpu.nearest_cpus = domain->cpus;
    }
    return gpu;
}

Gpu gpu_from_bus(const PciGpu& device, const GpuModel& model) {
    Gpu gpu;
    gpu.pci = device.pci;
    gpu.vendor = device.vendor_id == amd_vendor_id ? Vendor::amd : Vendor::nvidia;
    gpu.model = model.name.empty() ? device.model : model.name;
    gpu.gfx = model.gfx;
    gpu.nearest_cpus = device.nearest_cpus;
    return gpu;
}

/// Numbers packages in order. `together` says whether two GCDs on different PCI devices share one.
template <class Together>
void number_packages(std::vector<Gpu>& gpus, Together together) {
    int packages = 0;
    for (int gcd = 0; gcd < count_of(gpus); ++gcd) {
        int earlier = 0;
        const auto same_device = [&] { return gpus[earlier].pci == gpus[gcd].pci && gpus[gcd].pci != PciAddress{}; };
        while (earlier < gcd && !same_device() && !together(earlier, gcd)) ++earlier;
        gpus[gcd].package = earlier < gcd ? gpus[earlier].package : packages++;
    }
}

/// Either end of a link may be the only one that could be read.
int lanes_between(const std::vector<KfdGpu>& gpus, int one, int other) {
    for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
        for (const KfdLink& link : gpus[from].xgmi) {
            if (link.to == to) return link.lanes;
        }
    }
    return 0;
}

std::vector<GpuLink> links_between_devices(const std::vector<KfdGpu>& nodes, const std::vector<Gpu>& gpus) {
    std::map<std::pair<int, int>, int> speeds;
    for (int gcd = 0; gcd < count_of(nodes); ++gcd) {
        for (const KfdLink& link : nodes[gcd].xgmi) {
            if (link.to >= count_of(gpus) || gpus[gcd].pci == gpus[link.to].pci) continue;
            speeds[{std::min(gcd, link.to), std::max(gcd, link.to)}] = link.megabytes_per_second;
        }
    }
    return mapped(speeds, [](const auto& entry) {
        return GpuLink{entry.first.first, entry.first.second, entry.second};
    });
}

/// A GCD that a cgroup hides has no links to show which one shares its package, unless that one can be read.
void forget_guessed_packages(std::vector<Gpu>& gpus, const std::vector<KfdGpu>& nodes,
                             const std::vector<GpuModel>& models) {
    const std::vector<int> packages = mapped(gpus, [](const Gpu& gpu) { return gpu.package; });
    std::vector<int> kept;
    for (int gcd = 0; gcd < count_of(nodes); ++gcd) {
        const GpuModel model = model_of(models, nodes[gcd].device_id);
        const bool may_have_mate = model.id == 0 || model.package_lanes > 0;
        if (!nodes[gcd].readable && may_have_mate && std::count(packages.begin(), packages.end(), packages[gcd]) == 1) {
            gpus[gcd].package = -1;
            continue;
        }
        if (!has(kept, packages[gcd])) kept.push_back(packages[gcd]);
        gpus[gcd].package = static_cast<int>(std::find(kept.begin(), kept.end(), packages[gcd]) - kept.begin());
    }
}

bool usable_for_computing(const PciGpu& device) { return device.is_accelerator || device.has_compute_device; }

/// Some boards give every GPU a serial number of zeros.
bool same_serial(const std::string& one, const std::string& other) {
    return one == other && one.find_first_not_of('0') != std::string::npos;
}

}  // namespace

std::vector<GpuModel> read_gpu_models(const Environment& environment, DataScope scope) {
    std::vector<GpuModel> models;
    for (const DataFile& file : data_files(environment, "gpus", scope)) {
        const TomlTable document = TomlTable::parse(file);
        document.allow_only({"gpu"});
        for (const TomlTable& gpu : document.tables("gpu")) {
            gpu.allow_only({"id", "name", "gfx", "package_lanes"});
            models.push_back({gpu.number("id").value_or(0), gpu.required_text("name"), gpu.required_text("gfx"),
                              gpu.number("package_lanes").value_or(0)});
        }
    }
    return models;
}

Hardware assemble_hardware(const Topology& topology, const std::vector<KfdGpu>& driver_gpus,
                           const std::vector<SmiGpu>& smi_gpus, const std::vector<GpuModel>& models) {
    Hardware hardware = topology.hardware;
    hardware.gpus = mapped(driver_gpus, [&](const KfdGpu& node) {
        return gpu_from_driver(node, topology, model_of(models, node.device_id));
    });
    hardware.links = links_between_devices(driver_gpus, hardware.gpus);
    const bool all_located = all(hardware.gpus, [](const Gpu& gpu) { return gpu.pci != PciAddress{}; });
    for (const PciGpu& device : topology.gpus) {
        if (device.vendor_id != amd_vendor_id) {
            if (driver_gpus.empty() && usable_for_computing(device)) hardware.gpus.push_back(gpu_from_bus(device, {}));
        } else if (all_located && device.is_accelerator && model_of(models, device.device_id).id != 0 &&
                   !any(hardware.gpus, [&](const Gpu& gpu) { return gpu.pci == device.pci; })) {
            hardware.driverless_gpus.push_back(device.pci);
        }
    }

    std::map<PciAddress, std::string> serials;
    for (const SmiGpu& gpu : smi_gpus) serials[gpu.pci] = gpu.serial;
    number_packages(hardware.gpus, [&](int one, int other) {
        if (driver_gpus.empty()) return false;
        const int lanes = model_of(models, driver_gpus[one].device_id).package_lanes;
        return same_serial(serials[hardware.gpus[one].pci], serials[hardware.gpus[other].pci]) ||
               (lanes > 0 && lanes_between(driver_gpus, one, other) == lanes);
    });
    forget_guessed_packages(hardware.gpus, driver_gpus, models);
    return hardware;
}

Hardware assemble_hardware(const Topology& topology, const std::vector<GpuModel>& models) {
    std::vector<PciGpu> devices = filtered(topology.gpus, usable_for_computing);
    const auto order = [](const PciGpu& device) {
        return std::pair(device.vendor_id != amd_vendor_id, device.smi_indices.empty() ? 0 : device.smi_indices[0]);
    };
    sort_by(devices, order);

    Hardware hardware = topology.hardware;
    std::vector<std::string> serials;
    for (const PciGpu& device : devices) {
        Gpu gpu =
            gpu_from_bus(device, device.vendor_id == amd_vendor_id ? model_of(models, device.device_id) : GpuModel{});
        for (; gpu.partition < std::max(count_of(device.smi_indices), 1); ++gpu.partition) {
            hardware.gpus.push_back(gpu);
            serials.push_back(device.serial);
        }
    }
    number_packages(hardware.gpus, [&](int one, int other) { return same_serial(serials[one], serials[other]); });
    return hardware;
}

std::vector<int> denied_gcds(const Hardware& hardware, const std::vector<int>& render_minors) {
    // NVIDIA's driver lists only the GPUs that a container was given. Where it lists none, nothing is known.
    const bool any_is_listed = any(hardware.gpus, [](const Gpu& gpu) { return gpu.render_minor >= 0; });
    return indices_where(hardware.gpus, [&](const Gpu& gpu) {
        return (gpu.vendor == Vendor::amd || any_is_listed) && !has(render_minors, gpu.render_minor);
    });
}

}  // namespace stepcheck
