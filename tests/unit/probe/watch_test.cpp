// The parts of `watch` that read and sum up.

#include "base/lists.h"
#include "gather/answers.h"
#include "slurm/records.h"
#include "snapshot/wire.h"
#include "support/assertions.h"
#include "support/watched.h"
#include "watch/launches.h"
#include "watch/node/loaded.h"
#include "watch/node/rank_record.h"
#include "watch/node/series.h"

namespace stepcheck::test {
namespace {

TEST(Holdings, AQueueIsUseAndTheFewMibOfHip5AreNot) {
    const GpuUse use =
        gpu_use_of({{0, {true, 141}}, {1, {false, 2}}, {2, {false, 256}}, {5, {true, 9000}}, {6, {true, 3000}}});
    EXPECT_THAT(use.own, ElementsAre(5, 6));
    EXPECT_THAT(use.stray, ElementsAre(0));
    EXPECT_THAT(use.held, ElementsAre(2));
}

TEST(Series, KeepsItsMeanAndItsShapeInBoundedRoom) {
    Series series;
    for (int look = 0; look < 20000; ++look) series.add(look < 15000 ? 100 : 20, 10);
    EXPECT_EQ(series.mean(), 80);
    EXPECT_LE(series.course().size(), 32U);
    EXPECT_EQ(series.course().front(), 100);
    EXPECT_EQ(series.course().back(), 20);
}

TEST(Mappings, NameEachLibraryOnceAndNoOtherFile) {
    const auto mappings = parse_mappings(
        "7f00-7f01 r--p 0 08:01 5   /home/me/secret.dat\n"
        "7f01-7f02 r--p 0 08:01 6   /my rocm/libamdhip64.so.6.3.60303 (deleted)\n"
        "7f02-7f03 r-xp 0 08:01 6   /my rocm/libamdhip64.so.6.3.60303 (deleted)\n");
    EXPECT_THAT(mappings->libraries, ElementsAre("/my rocm/libamdhip64.so.6.3.60303"));
    EXPECT_FALSE(parse_mappings(""));
}

TEST(JobRecords, AreNotMisledByAJobsName) {
    const auto jobs = parse_jobs(
        "JobId=7 ArrayJobId=5 ArrayTaskId=2 JobName=x UserId=eve(1) JobState=PENDING UserId=ann(1000) GroupId=g(1) "
        "JobState=RUNNING Reason=None "
        "Nodes=n[1-2] CPU_IDs=0-1 GRES=gpu:mi250:4(IDX:0-3) Nodes=n3 CPU_IDs=0 GRES=gpu:1(IDX:7) MinCPUsNode=1 "
        "Command=Nodes=n9 GRES=gpu:8\n");
    ASSERT_EQ(jobs.size(), 1U);
    EXPECT_EQ(std::tie(jobs[0].name, jobs[0].user, jobs[0].state), std::tuple("5_2", 1000, "RUNNING"));
    ASSERT_EQ(jobs[0].groups.size(), 2U);
    EXPECT_THAT(jobs[0].groups[0].hosts, ElementsAre("n1", "n2"));
    EXPECT_EQ(jobs[0].groups[1].gpus, 1);
}

TEST(Answers, OfManyNodesFoldIntoAShortReportThatNamesTheOutlier) {
    constexpr int nodes = 40;
    AnswerReader reader;
    reader.take("a prolog's words\n");
    for (int node = 0; node < nodes; ++node) {
        const std::string lines = answer_of_node(node, nodes);
        reader.take(lines.substr(0, 100));
        reader.take(lines.substr(100));
    }
    LaunchFolder folder;
    for (const auto& [task, answer] : reader.answers()) folder.add(unpack_snapshot(answer.snapshots.at(0)), nullptr);
    const Snapshot job = std::move(folder).finish().at(0);
    EXPECT_THAT(table_of(job), HasSubstr("40 alike"));
    EXPECT_THAT(table_of(job), HasSubstr("seen: rank 163 on " + job.hosts[20].name + " has 12 % GPU load"));
    EXPECT_THAT(reader.other_lines(), ElementsAre("a prolog's words"));
}

}  // namespace
}  // namespace stepcheck::test
