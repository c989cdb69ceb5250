#include "base/lists.h"
#include "base/text.h"
#include "model/uuids.h"
#include "os/files.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

/// A LUMI-G node with the UUIDs of the emulated one.
Hardware node_with_uuids() {
    Hardware hardware = site_node("lumi");
    auto gpu = hardware.gpus.begin();
    for (const std::string& line :
         split(read_file(source_path("tests/testbed/kfdemu/nodes/lumi-g.txt")).value(), '\n')) {
        if (line.starts_with("gpu ")) (gpu++)->uuid = "GPU-" + line.substr(line.find("uuid=") + 5);
    }
    return hardware;
}

Rank recorded_rank(const std::vector<std::string>& names, const std::vector<std::string>& cells) {
    Rank rank;
    rank.runtime = GpuRuntime{Api::hip, Version::parse(cells[0]).value(), ""};
    if (cells[1] != "none") rank.denied_gcds = cpus(cells[1]).members();
    for (int column = 2; column < 6; ++column) {
        if (cells[column] != "unset") rank.variables[names[column]] = cells[column].substr(1, cells[column].size() - 2);
    }
    return rank;
}

std::string predicted(const Hardware& hardware, const Rank& rank) {
    const Trace trace = trace_visibility(hardware, rank);
    // Debian's 5.2.3 was built with assertions, so it aborts where others find no GPU.
    const bool has_blank = any(trace.filters, [](const Filter& filter) {
        return any(filter.dropped, [](const DroppedEntry& entry) { return entry.why == DroppedEntry::Why::blank; });
    });
    if (has_blank && rank.runtime->version.major == 5) return "signal 6";
    if (trace.result().empty()) return "hipErrorNoDevice";
    return join(mapped(trace.result(), [&](int gcd) { return to_string(hardware.gpus[gcd].pci); }), ",");
}

TEST(VisibilityModel, AgreesWithEveryRecordingOfBothRuntimes) {
    const Hardware hardware = node_with_uuids();
    const std::vector<std::string> lines =
        split(trim(read_file(source_path("tests/data/visibility.tsv")).value()), '\n');
    ASSERT_EQ(lines.size(), 1 + 2 * 277U);
    for (std::size_t i = 1; i < lines.size(); ++i) {
        const std::vector<std::string> cells = split(lines[i], '\t');
        const Rank rank = recorded_rank(split(lines[0], '\t'), cells);
        EXPECT_EQ(predicted(hardware, rank), cells[6]) << lines[i];

        Hardware folded = hardware;
        std::vector<Rank> ranks{rank};
        replace_uuids(folded, ranks);
        EXPECT_EQ(predicted(folded, ranks[0]), cells[6]) << "with stand-ins for UUIDs: " << lines[i];
    }
}

TEST(Uuids, DoNotKeepEqualNodesApart) {
    Snapshot one = healthy_step();
    one.hardware[0] = node_with_uuids();
    Snapshot other = one;
    for (Gpu& gpu : other.hardware[0].gpus) gpu.uuid.back() = 'f';
    for (Snapshot* node : {&one, &other}) {
        set_variable(*node, 0, "ROCR_VISIBLE_DEVICES", node->hardware[0].gpus[4].uuid);
        node->hosts[0].gpu_uuids = replace_uuids(node->hardware[0], node->layouts[0].ranks);
    }
    const Snapshot run = job_of({one, other});
    ASSERT_EQ(run.layouts.size(), 1U);
    EXPECT_THAT(alarms(run), IsEmpty());
    EXPECT_EQ(
        restore_uuids(run.layouts[0].ranks[0].variables.at("ROCR_VISIBLE_DEVICES"), run.hardware[0], run.hosts[1]),
        "GPU-4eb70592bfd1684f");
}

TEST(Partitions, WithOneAddressAreToldApartByTheFilters) {
    Hardware hardware = site_node("tuolumne");
    hardware.gpus.resize(1);
    for (const int partition : {1, 2}) hardware.gpus.emplace_back(Gpu(hardware.gpus[0])).partition = partition;
    EXPECT_THAT(derive_run(step_on(hardware, {{"1", {2, 1}}})).classes[0].gcds_of(0), ElementsAre(2, 1));
}

}  // namespace
}  // namespace stepcheck::test
