#include "probe/runtime/gpu_runtime.h"

#include "base/format.h"
#include "model/library_kinds.h"
#include "probe/node/nvidia.h"
#include "probe/software/image.h"
#include "probe/software/software.h"

namespace stepcheck {
namespace {

Worker start_gpu_worker(const GpuChoice& choice, const std::string& task, const Environment& environment) {
    const auto arguments = flattened<std::string>({{task, to_string(choice.api)}, choice.libraries});
    return Worker::start(choice.api == Api::hip ? WorkerKind::hip : WorkerKind::cuda, "gpu", arguments, environment);
}

std::string words_for_absence(Api api, const Environment& environment) {
    if (api == Api::cuda) return "NVIDIA's driver library (libcuda.so.1) was not found";
    return image_of(environment) ? "the image has no HIP runtime (libamdhip64)"
                                 : "no HIP runtime (libamdhip64) was found; is a ROCm module loaded?";
}

}  // namespace

GpuChoice choose_gpu_runtime(const Target& target, const std::optional<App>& app) {
    const bool has_amd_driver = target.exists("/dev/kfd");
    const bool links_only_cuda = (linked(app, "libcuda.so") || linked(app, "libcudart.so")) && !linked(app, hip_stem);
    const bool uses_cuda =
        has_nvidia_driver(target) ? links_only_cuda || !has_amd_driver : links_only_cuda && !has_amd_driver;
    if (uses_cuda) return {Api::cuda, {"libcuda.so.1"}};
    return {Api::hip, hip_candidates(target, app)};
}

GpuProbe::GpuProbe(const Environment& environment, const GpuChoice& choice)
    : api_(choice.api),
      absence_(words_for_absence(choice.api, environment)),
      worker_(start_gpu_worker(choice, "list", environment)) {}

void GpuProbe::finish(Rank& rank, const Deadline& deadline) {
    rank.runtime = worker_.receive<GpuRuntime>(deadline);
    if (!rank.runtime && !worker_.failure()) {
        const std::string error = rank.runtime.error().reason;
        rank.runtime = unknown(error.empty() ? absence_ : strfmt("the {} runtime does not load: {}", api_, error));
    }
    rank.devices =
        rank.runtime.and_then([&](const GpuRuntime&) { return worker_.receive<std::vector<RuntimeDevice>>(deadline); });
    worker_.add_failure_to(rank.failures);
}

std::optional<std::string> why_copies_fail(const GpuChoice& choice, int device, const Environment& environment,
                                           const Deadline& deadline) {
    Worker worker = start_gpu_worker(choice, std::to_string(device), environment);
    const Fact<bool> answer = worker.receive<GpuRuntime>(deadline).and_then(
        [&](const GpuRuntime&) { return worker.receive<bool>(deadline); });
    if (answer) return *answer ? std::nullopt : std::optional("other bytes came back");
    const std::vector<std::string> lines = split(worker.failure().value_or(WorkerFailure{}).output, '\n');
    return answer.error().reason + (lines.empty() ? "" : ": " + shorten(lines.back(), 160));
}

}  // namespace stepcheck
