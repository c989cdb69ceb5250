#include "probe/runtime/gpu_runtime.h"

#include "base/lists.h"
#include "os/files.h"
#include "probe/node/nvidia.h"
#include "probe/software/software.h"

namespace stepcheck {
namespace {

Worker start_gpu_worker(const GpuChoice& choice, const std::string& task, const Environment& environment) {
    std::vector<std::string> arguments{task, choice.api};
    append(arguments, choice.libraries);
    return Worker::start(choice.api, "gpu", arguments, environment);
}

Fact<GpuRuntime> read_runtime(const std::string& api, const Message& message) {
    if (message[0] != "runtime") {
        if (!message.at(1).empty()) return unknown("the " + api + " runtime does not load: " + message[1]);
        return unknown(api == "CUDA" ? "NVIDIA's driver library (libcuda.so.1) was not found"
                                     : "no HIP runtime (libamdhip64) was found; is a ROCm module loaded?");
    }
    return GpuRuntime{message[1], Version::parse(message[2]).value_or(Version{}), message.at(3)};
}

Fact<std::vector<RuntimeDevice>> read_devices(const Message& message) {
    if (message[0] != "devices") return unknown(message.at(1));
    std::vector<RuntimeDevice> devices;
    for (std::size_t i = 1; i + 1 < message.size(); i += 2) {
        const Fact<PciAddress> address = PciAddress::parse(message[i]);
        if (!address) return tl::unexpected(address.error());
        devices.push_back({*address, message[i + 1]});
    }
    return devices;
}

}  // namespace

GpuChoice choose_gpu_runtime(const Environment& environment, const std::optional<App>& app) {
    const auto links = [&](std::string_view name) { return app && app->linkage && app->linkage->find(name); };
    const bool has_amd_driver = path_exists("/dev/kfd");
    const bool links_only_cuda = (links("libcuda.so") || links("libcudart.so")) && !links("libamdhip64");
    const bool uses_cuda =
        has_nvidia_driver() ? links_only_cuda || !has_amd_driver : links_only_cuda && !has_amd_driver;
    if (uses_cuda) return {"CUDA", {"libcuda.so.1"}};
    return {"HIP", hip_candidates(environment, app)};
}

GpuProbe::GpuProbe(const Environment& environment, const GpuChoice& choice)
    : api_(choice.api), worker_(start_gpu_worker(choice, "list", environment)) {}

void GpuProbe::finish(Rank& rank, const Deadline& deadline) {
    rank.runtime =
        worker_.answer(deadline).and_then([&](const Message& message) { return read_runtime(api_, message); });
    rank.devices =
        rank.runtime.and_then([&](const GpuRuntime&) { return worker_.answer(deadline); }).and_then(read_devices);
    worker_.add_failure_to(rank.failures);
}

std::optional<std::string> why_copies_fail(const GpuChoice& choice, int device, const Environment& environment,
                                           const Deadline& deadline) {
    Worker worker = start_gpu_worker(choice, std::to_string(device), environment);
    Fact<Message> answer = worker.answer(deadline);
    if (answer && answer->front() == "runtime") answer = worker.answer(deadline);
    if (answer) return answer->front() == "copied" ? std::nullopt : std::optional(answer->at(1));
    const std::vector<std::string> lines = split(worker.failure().value_or(WorkerFailure{}).output, '\n');
    return answer.error().reason + (lines.empty() ? "" : ": " + shorten(lines.back(), 160));
}

}  // namespace stepcheck
