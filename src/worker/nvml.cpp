// stepcheck-nvml: answers each message with what NVIDIA's management library says of the GPUs that it may open, as a
// Fact of a list of NvmlGpu. It makes no context, so it is not among their processes.

#include <array>
#include <cstdint>

#include "base/fact.h"
#include "base/json_codec.h"
#include "base/lists.h"
#include "os/channel.h"
#include "os/files.h"
#include "worker/orders.h"
#include "worker/worker.h"

namespace stepcheck {
namespace {

class Nvml {
public:
    explicit Nvml(const SharedLibrary& library) : library_(library) {}

    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        auto* const function = library_.find<int(Arguments...)>(name);
        return function != nullptr && function(arguments...) == 0;
    }

    std::string text(const char* name, void* device) const {
        std::array<char, 96> letters{};
        call(name, device, letters.data(), unsigned{letters.size() - 1});
        return letters.data();
    }

private:
    SharedLibrary library_;
};

int in_mib(std::uint64_t bytes) { return bytes == UINT64_MAX ? 0 : static_cast<int>(bytes / mebibyte); }

Fact<std::vector<NvmlProcess>> list_processes(const Nvml& nvml, void* device) {
    struct Entry {  // nvmlProcessInfo_v2_t
        unsigned id;
        std::uint64_t bytes;
        std::array<unsigned, 2> instances;
    };
    std::vector<Entry> entries(1024);
    auto count = static_cast<unsigned>(entries.size());
    if (!nvml.call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, entries.data()))
        return unknown("NVML does not list the processes of a GPU, as under MIG");
    entries.resize(count);
    return mapped(entries, [](const Entry& one) { return NvmlProcess{static_cast<int>(one.id), in_mib(one.bytes)}; });
}

GpuReading read_gpu(const Nvml& nvml, void* device) {
    GpuReading reading;
    if (std::array<unsigned, 2> percents{}; nvml.call("nvmlDeviceGetUtilizationRates", device, percents.data()))
        reading.load_percent = percents[0];
    struct Memory {  // nvmlMemory_v2_t. The first version counts what the driver reserves as used.
        unsigned version = sizeof(Memory) | 2U << 24;
        std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
    };
    if (Memory memory; nvml.call("nvmlDeviceGetMemoryInfo_v2", device, &memory)) {
        reading.total_mib = in_mib(memory.total);
        reading.used_mib = in_mib(memory.used);
    }
    if (unsigned milliwatts = 0; nvml.call("nvmlDeviceGetPowerUsage", device, &milliwatts))
        reading.watts = milliwatts / 1000;
    return reading;
}

std::vector<NvmlGpu> list_gpus(const Nvml& nvml) {
    struct Place {  // nvmlPciInfo_t
        std::array<char, 16> old_name;
        unsigned domain, bus, device;
        std::array<char, 40> rest;
    };
    std::vector<NvmlGpu> gpus;
    unsigned count = 0;
    nvml.call("nvmlDeviceGetCount_v2", &count);
    for (unsigned index = 0; index < count; ++index) {
        void* device = nullptr;
        if (!nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;
        Place place{};
        nvml.call("nvmlDeviceGetPciInfo_v3", device, &place);
        NvmlGpu gpu{{place.domain, place.bus, place.device, 0},
                    nvml.text("nvmlDeviceGetName", device),
                    nvml.text("nvmlDeviceGetUUID", device)};
        nvml.call("nvmlDeviceGetMinorNumber", device, &gpu.minor);
        gpu.reading = read_gpu(nvml, device);
        gpu.processes = list_processes(nvml, device);
        gpus.push_back(std::move(gpu));
    }
    return gpus;
}

Fact<Nvml> start_nvml() {
    const Fact<SharedLibrary> library = SharedLibrary::load_first({"libnvidia-ml.so.1"});
    if (!library) return unknown("NVIDIA's management library (libnvidia-ml.so.1) was not found");
    if (!Nvml(*library).call("nvmlInit_v2")) return unknown("NVIDIA's management library did not start");
    return Nvml(*library);
}

}  // namespace
}  // namespace stepcheck

int main() {
    using namespace stepcheck;
    Channel supervisor = start_worker();
    const Fact<Nvml> nvml = start_nvml();
    while (supervisor.receive()) supervisor.send({pack(nvml.map(list_gpus))});
    ::_exit(0);
}
