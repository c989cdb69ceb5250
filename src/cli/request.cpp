#include "cli/request.h"

namespace stepcheck {

std::vector<Option> request_flags() {
    return {
        {"threads", "N", "CPUs for each rank (default: as many as stay near its GPUs)"},
        {"gpus-per-rank", "N", "GPUs for each rank, or 0 for none (default: an equal share, at least one)"},
        {"smt", "", "Let threads share cores where there are too few"},
    };
}

Request read_request(const Invocation& invocation) {
    constexpr int most_gpus = 256;
    Request request;
    request.threads = invocation.count("threads", CpuSet::capacity);
    request.gpus_per_rank = invocation.text("gpus-per-rank") == "0" ? 0 : invocation.count("gpus-per-rank", most_gpus);
    request.uses_siblings = invocation.has("smt");
    return request;
}

}  // namespace stepcheck
