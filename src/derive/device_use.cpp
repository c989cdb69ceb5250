#include "derive/device_use.h"

#include "base/format.h"
#include "derive/resources.h"

namespace stepcheck {

namespace {

DeviceUse observed_use(const NodeClass& node) {
    DeviceUse use{.basis = "as was seen"};
    bool by_local_rank = true;
    bool first = true;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const std::vector<int> seen = node.gcds_of(i);
        const std::vector<int> own = node.used_by(i);
        std::optional<int>& device = use.devices.emplace_back();
        if (seen.size() < 2 || own.size() != 1) continue;
        device = std::ranges::find(seen, own.front()) - seen.begin();
        by_local_rank = by_local_rank && device == node.ranks[i].device_by_local_rank(count_of(seen));
        first = first && device == 0;
    }
    if (first && !by_local_rank) use.rule = DeviceRule::first;
    use.is_irregular = !first && !by_local_rank;
    return use;
}

}  // namespace

DeviceUse find_device_use(const Run& run, const NodeClass& node) {
    if (run.is_observed()) return observed_use(node);
    DeviceUse use{run.step.device.value_or(DeviceRule::local_rank)};
    const bool has_variable = any(node.ranks, [](const Rank& rank) { return rank.local_rank.has_value(); });
    if (run.step.device) {
        use.basis = "as --device says";
    } else if (has_variable) {
        use.basis = "since LOCAL_RANK is set";
    } else if (node.app && node.app->python && node.app->python->torch_build != TorchBuild::none) {
        use.basis = "as PyTorch scripts do";
    }
    // Where no cgroup hides them, a Slurm job for CPUs sees the GPUs too.
    const bool is_for_cpus = node.layout.allocation.job_cpu_count && !wants_gpus(node) && use.basis.empty();

    std::vector<int> watchers(node.hardware.gpus.size());
    for (int i = 0; i < count_of(node.ranks); ++i) {
        for (const int gcd : node.gcds_of(i)) ++watchers[gcd];
    }
    use.devices = mapped(numbers_below(count_of(node.ranks)), [&](int i) -> std::optional<int> {
        const std::vector<int> seen = node.gcds_of(i);
        if (seen.size() < 2 || seen.size() != node.gpus[i]->size() || is_for_cpus || run.is_shell())
            return std::nullopt;
        if (!run.step.device && !has_variable && all(seen, [&](int gcd) { return watchers[gcd] == 1; }))
            return std::nullopt;
        return use.rule == DeviceRule::first ? 0 : node.ranks[i].device_by_local_rank(count_of(seen));
    });
    return use;
}

std::string device_rule_words(const DeviceUse& use) {
    if (use.is_irregular) return "the program chooses its GPUs by a rule of its own";
    const char* const rule = use.rule == DeviceRule::first ? "each rank takes the first GPU that it sees"
                                                           : "each rank takes the GPU numbered like its local rank";
    if (!use.basis.empty()) return strfmt("{}, {}", rule, use.basis);
    return strfmt("it is assumed that {}; --device says what your program does", rule);
}

}  // namespace stepcheck
