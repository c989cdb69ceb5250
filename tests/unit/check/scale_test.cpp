#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "support/assertions.h"
#include "support/jobs.h"
#include "support/simulation.h"

namespace stepcheck::test {
namespace {

// Enough for a tree of three levels. tests/bench/scale runs the same at the size of Frontier.
constexpr int simulated_nodes = 600;

std::vector<std::string> odd_hosts(int kind) {
    return mapped(numbers_below(4), [&](int i) { return strfmt("nid{:06}", 7 + 25 * (kind + 5 * i)); });
}

TEST(Scale, AHealthyJobFoldsIntoOneScreen) {
    const Simulation simulation{simulated_nodes};
    const auto messages = simulation.run_other_ranks();
    std::size_t bytes = 0;
    for (const auto& [sender, message] : messages) bytes += message.size();
    EXPECT_LE(bytes, 64U * simulated_nodes * 8);
    const std::string table = table_of(simulation.run_rank_0(messages));
    EXPECT_THAT(table, HasSubstr("nid[000000-000599], 600 alike"));
    EXPECT_LE(split(table, '\n').size(), 60U);
}

TEST(Scale, NamesExactlyTheOddNodes) {
    const Snapshot run = Simulation{simulated_nodes, make_odd_nodes}.run();
    EXPECT_THAT(alarms(run),
                ElementsAre("cores-shared", "gpu-missing", "memory-bound-far", "node-differs", "probe-failed"));
    int kind = 0;
    for (const char* const id : {"gpu-missing", "node-differs", "cores-shared", "memory-bound-far", "probe-failed"}) {
        EXPECT_EQ(finding(run, id).hosts, odd_hosts(kind++)) << id;
    }
    EXPECT_THAT(table_of(run), HasSubstr("580 alike"));
    EXPECT_EQ(finding(run, "gpu-missing").severity, Severity::error) << "it leaves a rank without a GPU";
}

TEST(Scale, ADeadNodeInsideTheTreeTakesNoOtherWithIt) {
    const Snapshot run = Simulation{simulated_nodes, {}, {8, 9, 10, 11, 12, 13, 14, 15}}.run();
    const Finding silent = finding(run, "rank-silent");
    EXPECT_THAT(silent.hosts, ElementsAre("nid000001"));
    EXPECT_THAT(silent.ranks, ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
    EXPECT_EQ(count_of(run.hosts), simulated_nodes - 1);
}

TEST(Scale, AJobOfUnlikeNodesStillGivesAShortReport) {
    const Snapshot run = Simulation{100, make_unique_node}.run();
    EXPECT_EQ(run.layouts.size(), 100U);
    EXPECT_THAT(table_of(run), HasSubstr("88 more kinds of node"));
}

TEST(Nodes, OfAnotherMakeAreNotOdd) {
    Snapshot cpu_node = healthy_step();
    cpu_node.hardware[0].board = "HPE CRAY EX425";
    cpu_node.hardware[0].gpus.clear();
    cpu_node.layouts[0].allocation.gpu_count.reset();
    for (Rank& rank : cpu_node.layouts[0].ranks) {
        rank.variables.clear();
        rank.devices->clear();
    }
    EXPECT_THAT(alarms(job_of({healthy_step(), healthy_step(), cpu_node})), IsEmpty());
}

TEST(Ignoring, TakesAFindingOutOfTheStatus) {
    const Snapshot step = step_on(site_node("lumi"), {{"1"}, {"1"}});
    const Assessment assessment = judge(derive_run(step), {"cores-shared"});
    EXPECT_EQ(assessment.exit_status(true), 0);
    EXPECT_THAT(assessment.ignored, ElementsAre("cores-shared"));
}

}  // namespace
}  // namespace stepcheck::test
