#include "model/uuids.h"

#include "base/format.h"

namespace stepcheck {

std::vector<std::string> replace_uuids(Hardware& hardware, std::vector<Rank>& ranks) {
    std::vector<std::string> uuids = mapped(hardware.gpus, [](const Gpu& gpu) { return gpu.uuid; });
    // Partitions can share a UUID, and then share a stand-in.
    const auto stand_in = [&](const std::string& uuid) {
        const auto gpu = std::find(uuids.begin(), uuids.end(), uuid);
        const bool is_real = gpu != uuids.end() && !uuid.empty() && uuid != "GPU-XX";
        return is_real ? strfmt("GPU-<gcd{}>", gpu - uuids.begin()) : uuid;
    };
    std::vector<std::pair<std::string*, std::string>> changes;
    for (Rank& rank : ranks) {
        for (auto& [name, value] : rank.variables) {
            const std::vector<std::string> entries = split(value, ',');
            if (any(entries, [&](const auto& e) { return contains(to_lower(e), "gpu-") && stand_in(e) == e; }))
                return {};
            changes.emplace_back(&value, join(mapped(entries, stand_in), ","));
        }
    }
    for (auto& [value, replacement] : changes) *value = std::move(replacement);
    for (Gpu& gpu : hardware.gpus) gpu.uuid = stand_in(gpu.uuid);
    return uuids;
}

std::string restore_uuids(std::string value, const Hardware& hardware, const Host& host) {
    for (std::size_t gcd = 0; gcd < host.gpu_uuids.size(); ++gcd) {
        value = replace_all(std::move(value), hardware.gpus[gcd].uuid, host.gpu_uuids[gcd]);
    }
    return value;
}

}  // namespace stepcheck
