#include "watch/node/gpu_meter.h"

#include <functional>
#include <map>

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "gather/node.h"
#include "model/hardware.h"
#include "model/rank.h"
#include "os/deadline.h"
#include "os/files.h"
#include "probe/node/kfd.h"
#include "probe/node/nvidia.h"
#include "probe/node/smi.h"
#include "probe/target.h"
#include "probe/worker_process.h"
#include "worker/orders.h"

namespace stepcheck {
namespace {

const std::string kfd_process_directory = "/sys/class/kfd/kfd/proc";

std::optional<int> read_scaled(const Target& target, const std::string& path, unsigned long long unit = 1) {
    const auto number = to_unsigned(target.value(path).value_or(""));
    return number ? std::optional(static_cast<int>(*number / unit)) : std::nullopt;
}

GpuReading read_amd_gpu(const Target& target, const Gpu& gpu) {
    const std::string device = strfmt("/sys/bus/pci/devices/{}/", gpu.pci);
    GpuReading reading{read_scaled(target, device + "gpu_busy_percent"), read_used_mib(target, gpu.pci),
                       read_scaled(target, device + "mem_info_vram_total", mebibyte)};
    if (gpu.partition > 0) return reading;
    constexpr int microwatts = 1'000'000;
    for (const std::string& sensor : target.list(device + "hwmon")) {
        // The first is an MI250X's, and the second an MI300's.
        for (const char* const name : {"power1_average", "power1_input"}) {
            if (!reading.watts)
                reading.watts = read_scaled(target, strfmt("{}hwmon/{}/{}", device, sensor, name), microwatts);
        }
    }
    if (reading.watts == 0) reading.watts.reset();
    return reading;
}

GpuLook look_of_nvml(const std::vector<NvmlGpu>& gpus, const Hardware& hardware,
                     const std::function<bool(int)>& is_wanted) {
    GpuLook look{std::map<int, GpuClient>{}};
    for (const NvmlGpu& gpu : gpus) {
        for (const int gcd : indices_where(hardware.gpus, [&](const Gpu& one) { return one.pci == gpu.pci; })) {
            look.readings[gcd] = gpu.reading;
            if (!gpu.processes) look.clients = tl::unexpected(gpu.processes.error());
            for (const NvmlProcess& process : or_empty(gpu.processes)) {
                look.has_strangers = look.has_strangers || !is_wanted(process.id);
                if (look.clients && is_wanted(process.id))
                    (*look.clients)[process.id].holdings[gcd] = {true, process.mib};
            }
        }
    }
    return look;
}

}  // namespace

GpuMeter::GpuMeter(const Target& target, NodeReading& node) : target_(target) {
    for (int gcd = 0; gcd < count_of(node.driver_gpus); ++gcd) {
        const std::string file = strfmt("{}/nodes/{}/gpu_id", kfd_topology_directory, node.driver_gpus[gcd].node);
        if (const std::optional<int> id = read_scaled(target, file)) gcd_of_id_[*id] = gcd;
    }
    if (!node.driver_gpus.empty() || !has_nvidia_driver(target)) return;
    nvml_.emplace(Worker::start(WorkerKind::nvml, "nvml", {}, target.variables));
    for (const NvmlGpu& gpu : ask_nvml().value_or(std::vector<NvmlGpu>{}))
        node.nvidia_gpus.push_back({gpu.pci, gpu.model, gpu.uuid, gpu.minor});
}

Fact<std::vector<NvmlGpu>> GpuMeter::ask_nvml() {
    const Deadline deadline = Deadline::after(Seconds{20});
    nvml_->process().channel().send({"look"}, deadline);
    return nvml_->receive<std::vector<NvmlGpu>>(deadline);
}

GpuClient GpuMeter::read_client(int process) const {
    constexpr int compute_queue = 0;
    const std::string folder = strfmt("{}/{}/", kfd_process_directory, process);
    GpuClient client{std::vector<int>{}};
    for (const int id : numbered_entries(target_.outside(folder), "vram_")) {
        if (!gcd_of_id_.contains(id)) continue;
        client.allowed->push_back(gcd_of_id_.at(id));
        client.holdings[gcd_of_id_.at(id)].mib =
            read_scaled(target_, strfmt("{}vram_{}", folder, id), mebibyte).value_or(0);
    }
    for (const int queue : numbered_entries(target_.outside(folder + "queues"))) {
        const auto read = [&](const char* name) {
            return read_scaled(target_, strfmt("{}queues/{}/{}", folder, queue, name));
        };
        const std::optional<int> id = read("gpuid");
        const auto gcd = gcd_of_id_.find(id.value_or(-1));
        if (gcd == gcd_of_id_.end()) {
            client.has_unnamed_gpu = client.has_unnamed_gpu || id;
        } else if (Holding& holding = client.holdings[gcd->second]; !holding.has_queue) {
            holding.has_queue = read("type") == compute_queue;
        }
    }
    return client;
}

GpuLook GpuMeter::read(const Hardware& hardware, const std::vector<int>& gcds,
                       const std::function<bool(int)>& is_wanted) {
    if (nvml_) {
        const Fact<std::vector<NvmlGpu>> gpus = ask_nvml();
        return gpus ? look_of_nvml(*gpus, hardware, is_wanted) : GpuLook{tl::unexpected(gpus.error())};
    }
    GpuLook look{std::map<int, GpuClient>{}};
    for (const int gcd : gcds) look.readings[gcd] = read_amd_gpu(target_, hardware.gpus[gcd]);
    for (const int process : numbered_entries(target_.outside(kfd_process_directory))) {
        look.has_strangers = look.has_strangers || !is_wanted(process);
        if (is_wanted(process)) (*look.clients)[process] = read_client(process);
    }
    if (look.clients->empty() && !hardware.gpus.empty() && !target_.exists(kfd_process_directory))
        look.clients = unknown("the GPU driver does not list its processes");
    return look;
}

}  // namespace stepcheck
