#include "support/watched.h"

#include "base/format.h"
#include "base/lists.h"
#include "gather/answers.h"

namespace stepcheck::test {

Snapshot watched_step(const std::vector<RankSpec>& ranks) {
    Snapshot step = step_on(site_node("lumi"), mapped(ranks, [](const RankSpec& rank) { return RankSpec{rank.cpus}; }));
    step.origin = Origin::observed;
    step.step.watch = Watch{.job = "4711"};
    Activity activity{{}, {}, 2, 600};
    for (int gcd = 0; gcd < 8; ++gcd)
        activity.gpus.push_back({gcd, 0, 10, 65520, gcd % 2 == 0 ? std::optional(400) : std::nullopt, {0}});
    for (int i = 0; i < count_of(ranks); ++i) {
        Rank& rank = step.layouts[0].ranks[i];
        rank.devices = not_probed();
        rank.team = not_probed();
        rank.sighting = Sighting{"python", GpuUse{true, ranks[i].gcds, {}, {}},
                                 std::vector<std::string>{"/opt/rocm/lib/libamdhip64.so.6.3.60303"}};
        activity.ranks.push_back({.process = 100 + i,
                                  .busy_threads = 1,
                                  .busy_cpus = rank.cpus,
                                  .cpu_percent = 100,
                                  .gpu_mib = ranks[i].gcds.empty() ? 0 : 14000});
        for (const int gcd : ranks[i].gcds) activity.gpus[gcd].load_percent = 97;
    }
    step.hosts[0].activity = activity;
    return step;
}

Snapshot watched_in_gpu_order(const std::function<int(int)>& gcd_of) {
    const std::vector<int> groups{6, 7, 2, 3, 0, 1, 4, 5};
    return watched_step(mapped(numbers_below(8), [&](int i) {
        return RankSpec{strfmt("{}-{}", 8 * groups[i] + 1, 8 * groups[i] + 7), {gcd_of(i)}};
    }));
}

std::string answer_of_node(int index, int nodes) {
    static const Snapshot usual = watched_in_gpu_order();
    Snapshot node = as_node_of(usual, index, nodes);
    Activity& activity = *node.hosts[0].activity;
    unsigned state = index;
    const auto noise = [&] { return static_cast<int>((state = state * 1664525 + 1013904223) >> 28); };
    for (RankFigures& rank : activity.ranks) rank.cpu_percent += noise();
    for (GpuFigures& gpu : activity.gpus) {
        gpu.loads = mapped(numbers_below(32), [&](int /*part*/) { return 100 - noise(); });
        gpu.load_percent = gpu.loads.front();
    }
    if (index == nodes / 2) activity.gpus[3].load_percent = 12;
    return answer_lines(index, node.hosts[0].name, {node});
}

}  // namespace stepcheck::test
