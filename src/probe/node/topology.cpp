#include "probe/node/topology.h"

#include <hwloc.h>

#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/format.h"

namespace stepcheck {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

constexpr int amd_vendor = 0x1002;
constexpr int nvidia_vendor = 0x10de;

/// Slingshot 200 is Cray's, and Slingshot 400 is one of HPE's many devices.
bool is_slingshot(int vendor, int device) { return vendor == 0x17db || (vendor == 0x1590 && device == 0x0371); }

Hwloc start_hwloc() {
    // Plugins would load vendor code into this process, and a scheduler's XML file shows only the job's part.
    ::setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
    ::setenv("HWLOC_HIDE_ERRORS", "2", 1);
    ::unsetenv("HWLOC_XMLFILE");
    ::unsetenv("HWLOC_SYNTHETIC");
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
    // The x86 back end would visit every CPU in turn.
    for (const char* const component : {"x86", "rsmi", "nvml", "cuda", "opencl", "levelzero", "gl"}) {
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
    }
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x00020800
    flags |= HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS;
#endif
    hwloc_topology_set_flags(topology, flags);
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L3CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return {topology, hwloc_topology_destroy};
}

CpuSet cpus_of(hwloc_const_bitmap_t bitmap) {
    CpuSet cpus;
    for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0 && cpu < CpuSet::capacity;
         cpu = hwloc_bitmap_next(bitmap, cpu)) {
        cpus.insert(cpu);
    }
    return cpus;
}

std::vector<hwloc_obj_t> objects(const Hwloc& hwloc, hwloc_obj_type_t type) {
    std::vector<hwloc_obj_t> list;
    for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(hwloc.get(), type, object)) != nullptr;) {
        list.push_back(object);
    }
    return list;
}

/// Numbered by their first CPU, so that core N is CPU N wherever siblings come after all first threads.
std::vector<CpuSet> cpu_groups(const Hwloc& hwloc, hwloc_obj_type_t type) {
    std::vector<CpuSet> groups =
        mapped(objects(hwloc, type), [](hwloc_obj_t object) { return cpus_of(object->cpuset); });
    std::erase(groups, CpuSet{});
    sort_by(groups, &CpuSet::first);
    return groups;
}

std::string info(hwloc_obj_t object, const char* name) {
    const char* const value = hwloc_obj_get_info_by_name(object, name);
    return value == nullptr ? "" : std::string(trim(value));
}

/// hwloc gives memory without CPUs of its own, such as HBM, the CPUs that are near it. Here a CPU has one domain.
std::vector<NumaDomain> numa_domains(const Hwloc& hwloc) {
    auto domains = mapped(objects(hwloc, HWLOC_OBJ_NUMANODE), [](hwloc_obj_t node) {
        return NumaDomain{static_cast<int>(node->os_index), cpus_of(node->cpuset)};
    });
    sort_by(domains, [](const NumaDomain& one) { return std::pair(one.cpus.size(), one.id); });
    CpuSet taken;
    for (NumaDomain& domain : domains) taken |= (domain.cpus -= taken);
    sort_by(domains, &NumaDomain::id);
    return domains;
}

struct PciDevice {
    hwloc_obj_t object;
    PciAddress address;
    CpuSet nearest_cpus;
    std::vector<hwloc_obj_t> os_devices;
};

std::vector<PciDevice> pci_devices(const Hwloc& hwloc) {
    auto devices = mapped(objects(hwloc, HWLOC_OBJ_PCI_DEVICE), [&](hwloc_obj_t object) {
        const auto& pci = object->attr->pcidev;
        PciDevice device{object,
                         {pci.domain, pci.bus, pci.dev, pci.func},
                         cpus_of(hwloc_get_non_io_ancestor_obj(hwloc.get(), object)->cpuset),
                         {}};
        for (hwloc_obj_t child = object->io_first_child; child != nullptr; child = child->next_sibling) {
            if (child->type == HWLOC_OBJ_OS_DEVICE && child->name != nullptr) device.os_devices.push_back(child);
        }
        return device;
    });
    sort_by(devices, [](const auto& one) { return one.address; });
    return devices;
}

std::optional<PciGpu> as_gpu(const PciDevice& device) {
    constexpr int vga = 0x0300;
    const auto& pci = device.object->attr->pcidev;
    const bool computes = pci.class_id >> 8 == 0x03 || pci.class_id >> 8 == 0x12;
    if (!computes || (pci.vendor_id != amd_vendor && pci.vendor_id != nvidia_vendor)) return std::nullopt;
    PciGpu gpu{device.address,     pci.vendor_id, pci.device_id, pci.class_id != vga, false, "", "", {},
               device.nearest_cpus};
    for (hwloc_obj_t os_device : device.os_devices) {
        const std::string_view name = os_device->name;
        gpu.has_compute_device |= !name.starts_with("card") && !name.starts_with("control");
        if (gpu.model.empty()) gpu.model = info(os_device, "GPUModel");
        if (gpu.serial.empty()) gpu.serial = info(os_device, "AMDSerial");
        if (name.starts_with("rsmi")) gpu.smi_indices.push_back(to_int(name.substr(4)).value_or(0));
    }
    return gpu;
}

/// Slingshot and OpenFabrics devices, by the name of their interface where they have one.
std::optional<Nic> as_fast_nic(const PciDevice& device) {
    bool fast = is_slingshot(device.object->attr->pcidev.vendor_id, device.object->attr->pcidev.device_id);
    std::string name;
    for (hwloc_obj_t os_device : device.os_devices) {
        const bool is_fabric = os_device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS;
        fast = fast || is_fabric;
        // hwloc 2.15 also calls Slingshot's cxi0 a network device.
        const bool is_interface = os_device->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK &&
                                  !std::string_view(os_device->name).starts_with("cxi");
        if (is_interface || name.empty()) name = os_device->name;
    }
    if (!fast) return std::nullopt;
    return Nic{name.empty() ? to_string(device.address) : name, device.address, device.nearest_cpus};
}

Topology describe_topology(const Hwloc& hwloc) {
    Topology topology;
    Hardware& hardware = topology.hardware;
    hardware.board = info(hwloc_get_root_obj(hwloc.get()), "DMIBoardName");
    if (const auto packages = objects(hwloc, HWLOC_OBJ_PACKAGE); !packages.empty()) {
        hardware.cpu_model = info(packages.front(), "CPUModel");
    }
    hardware.cores = cpu_groups(hwloc, HWLOC_OBJ_CORE);
    if (hardware.cores.empty()) hardware.cores = cpu_groups(hwloc, HWLOC_OBJ_PU);
    hardware.l3_groups = cpu_groups(hwloc, HWLOC_OBJ_L3CACHE);
    hardware.numa = numa_domains(hwloc);
    for (const PciDevice& device : pci_devices(hwloc)) {
        if (const std::optional<PciGpu> gpu = as_gpu(device)) topology.gpus.push_back(*gpu);
        if (const std::optional<Nic> nic = as_fast_nic(device)) hardware.nics.push_back(*nic);
    }
    topology.allowed_cpus = cpus_of(hwloc_topology_get_allowed_cpuset(hwloc.get()));
    return topology;
}

}  // namespace

Fact<Topology> read_topology(const Target& target) {
    // hwloc would make up one domain with a core for each hardware thread, and every binding would pass.
    if (target.list("/sys/devices/system/cpu").empty()) return unknown("/sys/devices/system/cpu cannot be read");
    if (!target.root.empty()) ::setenv("HWLOC_FSROOT", target.root.c_str(), 1);
    const Hwloc hwloc = start_hwloc();
    if (hwloc_topology_load(hwloc.get()) != 0) return unknown("hwloc could not describe this node");
    return describe_topology(hwloc);
}

Topology parse_topology(const std::string& text, const std::string& name) {
    if (text.size() > 16 * mebibyte) throw InputError(name + ": larger than the limit of 16 MiB for a topology");
    // hwloc's own XML reader wants the file exactly as hwloc wrote it.
    const std::string xml = replace_all(text.substr(std::min(text.find('<'), text.size())), "\r\n", "\n");
    const Hwloc hwloc = start_hwloc();
    if (hwloc_topology_set_xmlbuffer(hwloc.get(), xml.c_str(), static_cast<int>(xml.size()) + 1) != 0 ||
        hwloc_topology_load(hwloc.get()) != 0) {
        throw InputError(strfmt("{}: not an XML topology that hwloc {} reads; write one with 'lstopo --of xml'", name,
                                HWLOC_VERSION));
    }
    return describe_topology(hwloc);
}

}  // namespace stepcheck
