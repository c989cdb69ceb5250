#include "derive/observations.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "derive/activity.h"
#include "derive/run.h"
#include "derive/terms.h"
#include "model/activity.h"
#include "model/snapshot.h"

namespace stepcheck {
namespace {

/// One rank on one host, with its figures.
struct Sample {
    const NodeClass* node = nullptr;
    const Host* host = nullptr;
    int position = 0;
    std::optional<int> load{};

    const RankFigures& figures() const { return host->activity->ranks[position]; }
    std::string name() const { return strfmt("rank {} on {}", host->ranks[position], host->name); }
};

using Samples = std::vector<Sample>;

std::string more_like(const Samples& samples) {
    return samples.size() == 1 ? "" : strfmt(" ({} like it)", counted(count_of(samples) - 1, "more rank"));
}

std::string stillness(const Samples& samples) {
    const Samples still = filtered(samples, [](const Sample& one) {
        return one.figures().cpu_percent <= 2 && one.load.value_or(0) == 0 && one.host->activity->seconds >= 1;
    });
    if (still.empty()) return "";
    const bool waits_for_file = any(still, [](const Sample& one) { return one.figures().disk_percent >= 50; });
    const std::string who = still.size() == samples.size() && still.size() > 1
                                ? "the ranks have hardly used a CPU or a GPU"
                                : still.front().name() + " has hardly used a CPU or a GPU" + more_like(still);
    return who +
           (waits_for_file ? ", and there is a wait for a file" : "; that can be a pause, a wait for input or a hang");
}

std::string starvation(const Samples& samples) {
    const Samples starved = filtered(samples, [](const Sample& one) {
        const RankFigures& rank = one.figures();
        const bool workers_toil =
            rank.workers_percent + rank.wait_percent >= 70 * rank.workers || rank.disk_percent >= 50;
        return rank.workers > 0 && workers_toil && one.load && *one.load < 50 &&
               rank.cpu_percent - rank.workers_percent < 50;
    });
    if (starved.empty()) return "";
    const Sample& first = starved.front();
    return strfmt(
        "the GPU of {} has {} % load, and the rank itself does little beside {}{}; it may wait for its data loader",
        first.name(), first.load.value_or(0), counted(first.figures().workers, "busy worker"), more_like(starved));
}

/// The rank whose figure is furthest from the median, if that is by `least` or more.
template <class Getter>
std::string outlier(const Samples& all_samples, const char* what, int least, Getter figure_of) {
    const Samples samples = filtered(all_samples, [&](const Sample& one) { return figure_of(one).has_value(); });
    if (samples.size() < 3) return "";
    const auto value_of = [&](const Sample& one) { return figure_of(one).value_or(0); };
    const int usual = median_of(mapped(samples, value_of));
    const auto gap = [&](const Sample& one) { return std::abs(value_of(one) - usual); };
    const Samples odd = filtered(samples, [&](const Sample& one) { return gap(one) >= std::max(least, usual / 3); });
    if (odd.empty()) return "";
    const Sample& oddest = *std::ranges::max_element(odd, {}, gap);
    return strfmt("{} has {} % {}, where the median is {} %{}", oddest.name(), value_of(oddest), what, usual,
                  more_like(odd));
}

std::string full_memory(const Run& run) {
    for (const NodeClass& node : run.classes) {
        const std::vector<int> busy = gcds_otherwise_busy(node);
        for (const Host* const host : node.hosts) {
            for (const GpuFigures& gpu : host->activity->gpus) {
                const int total = gpu.total_mib.value_or(0);
                if (total == 0 || gpu.used_mib < total - total / 20 || !has(busy, gpu.gcd) ||
                    has(node.layout.allocation.gcds_of_others, gpu.gcd))
                    continue;
                return strfmt("the memory of {} on {} is nearly full; PyTorch and JAX keep more than they need",
                              gcd_words(node.hardware, {gpu.gcd}), host->name);
            }
        }
    }
    return "";
}

}  // namespace

std::vector<std::string> observations_of(const Run& run) {
    Samples samples;
    for (const NodeClass& node : run.classes) {
        for (const Host* const host : node.hosts) {
            for (int i = 0; i < count_of(node.ranks); ++i)
                samples.push_back({&node, host, i, gpu_load_of(node, *host, i)});
        }
    }
    std::vector<std::string> lines{
        stillness(samples), starvation(samples),
        outlier(samples, "GPU load", 30, [](const Sample& one) { return one.load; }),
        outlier(samples, "CPU use", 50, [](const Sample& one) { return std::optional(one.figures().cpu_percent); }),
        full_memory(run)};
    std::erase(lines, "");
    return lines;
}

}  // namespace stepcheck
