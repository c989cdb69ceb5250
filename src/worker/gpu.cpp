// stepcheck-gpu list|DEVICE API LIBRARY...: loads the first library that exists, as HIP or as CUDA. It answers with a
// Fact of the runtime, whose reason is empty if none exists. Then comes a Fact of the devices for `list`, or else of
// whether the bytes that went to the device of that index came back.

#include <unistd.h>

#include "base/json_codec.h"
#include "worker/gpu_api.h"

namespace stepcheck {
namespace {

Fact<std::vector<RuntimeDevice>> list_devices(const GpuApi& gpu) {
    std::vector<RuntimeDevice> devices;
    for (const int device : numbers_below(gpu.device_count())) {
        const Fact<PciAddress> address = PciAddress::parse(gpu.bus_id(device));
        if (!address) return tl::unexpected(address.error());
        devices.push_back({*address, gpu.name(device)});
    }
    return devices;
}

bool copies_intact(const GpuApi& gpu, int device) {
    const std::string sent = "there and back again";
    std::string returned(sent.size(), '\0');
    gpu.device_count();
    gpu.select(device);
    void* const memory = gpu.allocate(sent.size());
    gpu.upload(memory, sent.data(), sent.size());
    gpu.download(returned.data(), memory, returned.size());
    return returned == sent;
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** argv) {
    using namespace stepcheck;
    if (argc < 3) return 2;
    Channel supervisor = start_worker();
    const std::string task = argv[1];
    const Api api = spelled<Api>(argv[2]).value_or(Api::hip);
    const Fact<GpuApi> gpu = GpuApi::load({api, {argv + 3, argv + argc}});
    supervisor.send({pack(gpu.map([&](const GpuApi& one) { return GpuRuntime{api, one.version(), one.path()}; }))});
    try {
        if (gpu)
            supervisor.send({task == "list" ? pack(list_devices(*gpu)) : pack(copies_intact(*gpu, std::stoi(task)))});
    } catch (const CallFailed& error) {
        supervisor.send({pack<Fact<bool>>(unknown(error.what()))});
    }
    ::_exit(0);  // The runtime's exit handlers take time, and can hang on a wedged GPU.
}
