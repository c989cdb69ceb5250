#include "probe/node/nvidia.h"

#include <unistd.h>

namespace stepcheck {
namespace {

std::string information_field(const std::string& information, const std::string& name) {
    for (const std::string& line : split(information, '\n')) {
        if (line.starts_with(name + ":")) return std::string(trim(std::string_view(line).substr(name.size() + 1)));
    }
    return "";
}

Gpu& nvidia_gpu_at(std::vector<Gpu>& gpus, const PciAddress& address) {
    const auto place = std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& gpu) { return gpu.pci >= address; });
    if (place != gpus.end() && place->pci == address) return *place;
    Gpu gpu;
    gpu.pci = address;
    gpu.vendor = Vendor::nvidia;
    gpu.package = count_of(gpus);
    return *gpus.insert(place, gpu);
}

}  // namespace

bool has_nvidia_driver(const Target& target) { return target.exists("/dev/nvidiactl"); }

std::vector<NvidiaGpu> read_nvidia_gpus(const Target& target, const std::string& directory) {
    std::vector<NvidiaGpu> gpus;
    for (const std::string& name : target.list(directory)) {
        const Fact<PciAddress> address = PciAddress::parse(name);
        const Fact<std::string> information = target.read(directory + "/" + name + "/information");
        if (!address || !information) continue;
        const std::string uuid = information_field(*information, "GPU UUID");
        // Until a GPU has been started, the driver writes question marks.
        gpus.push_back({*address, information_field(*information, "Model"), contains(uuid, "?") ? "" : uuid,
                        to_int(information_field(*information, "Device Minor")).value_or(-1)});
    }
    return gpus;
}

std::vector<int> openable_nvidia_minors(const Target& target) {
    std::vector<int> minors;
    if (!has_nvidia_driver(target)) return minors;
    constexpr std::string_view prefix = "nvidia";
    for (const std::string& name : target.list("/dev")) {
        const std::optional<int> minor = name.starts_with(prefix) ? to_int(name.substr(prefix.size())) : std::nullopt;
        if (minor && ::access(target.outside("/dev/" + name).c_str(), R_OK | W_OK) == 0) minors.push_back(*minor);
    }
    return minors;
}

void add_nvidia_gpus(Hardware& hardware, const std::vector<NvidiaGpu>& driver_gpus, const std::vector<Rank>& ranks) {
    if (any(hardware.gpus, [](const Gpu& gpu) { return gpu.vendor != Vendor::nvidia; })) return;
    // CUDA numbers equal GPUs by address.
    sort_by(hardware.gpus, &Gpu::pci);
    for (const NvidiaGpu& known : driver_gpus) {
        Gpu& gpu = nvidia_gpu_at(hardware.gpus, known.pci);
        gpu.model = known.model;
        gpu.uuid = known.uuid;
        gpu.render_minor = known.minor;
    }
    for (const Rank& rank : ranks) {
        if (!rank.runtime || rank.runtime->api != Api::cuda || !rank.devices) continue;
        for (const RuntimeDevice& device : *rank.devices) nvidia_gpu_at(hardware.gpus, device.pci);
    }
}

}  // namespace stepcheck
