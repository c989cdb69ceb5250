#include "cli/request.h"

#include "base/error.h"

namespace stepcheck {

Option device_option() {
    return {"device", "RULE", "Which of the GPUs that it sees the program takes", {"first", "local-rank"}};
}

std::optional<DeviceRule> chosen_device(const Invocation& invocation) {
    return spelled<DeviceRule>(invocation.text("device").value_or(""));
}

std::vector<Option> request_flags() {
    return {
        {"threads", "N", "CPUs for each rank (default: as many as stay near its GPUs)"},
        {"gpus-per-rank", "N", "GPUs for each rank, or 0 for none (default: an equal share, at least one)"},
        {"smt", "", "Let threads share cores where there are too few"},
        device_option(),
    };
}

Request read_request(const Invocation& invocation) {
    constexpr int most_gpus = 256;
    Request request;
    request.threads = invocation.count("threads", CpuSet::capacity);
    request.gpus_per_rank = invocation.text("gpus-per-rank") == "0" ? 0 : invocation.count("gpus-per-rank", most_gpus);
    request.uses_siblings = invocation.has("smt");
    request.keeps_gpus = chosen_device(invocation) == DeviceRule::local_rank;
    if (request.keeps_gpus && std::exchange(request.gpus_per_rank, std::nullopt).value_or(1) != 1)
        throw UsageError("with --device local-rank each rank takes one GPU, so leave out --gpus-per-rank");
    return request;
}

}  // namespace stepcheck
