#include "train/grading.h"

#include <gmock/gmock.h>

#include "derive/resources.h"
#include "plan/planned_step.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

using ::testing::HasSubstr;

Grade graded(const std::string& name, const Snapshot& snapshot, const std::optional<std::string>& answer = {}) {
    static const std::vector<Exercise> exercises = load_exercises({});
    return grade(find_exercise(exercises, name), snapshot, answer);
}

/// All that a trainee is told is off. Empty only for a pass.
std::string complaints(const std::string& name, const Snapshot& snapshot,
                       const std::optional<std::string>& answer = {}) {
    const Grade result = graded(name, snapshot, answer);
    std::string text = result.misfit;
    for (const GoalResult& goal : result.results)
        text += goal.shortfall ? *goal.shortfall : "unknown: " + goal.shortfall.error().reason;
    EXPECT_EQ(text.empty(), result.passed());
    return text;
}

Snapshot with_cpus(int rank, const std::string& list) {
    Snapshot snapshot = healthy_step();
    snapshot.layouts[0].ranks[rank].cpus = cpus(list);
    return snapshot;
}

Snapshot with_gpus(const std::map<int, std::string>& selections) {
    Snapshot snapshot = healthy_step();
    for (const auto& [rank, gcds] : selections) set_variable(snapshot, rank, "ROCR_VISIBLE_DEVICES", gcds);
    return snapshot;
}

TEST(Grading, PassesEveryOrderOfTheRightPairsAndNoSwap) {
    const std::vector<int> wired{4, 5, 2, 3, 6, 7, 0, 1};
    std::vector<RankSpec> ranks;
    for (int group = 0; group < 8; ++group) ranks.push_back({std::to_string(group * 8 + 3), {wired[group]}});
    const Hardware node = site_node("lumi");
    for (int turn = 0; turn < 8; ++turn) {
        std::rotate(ranks.begin(), ranks.begin() + 1, ranks.end());
        EXPECT_EQ(complaints("closest-gpus", step_on(node, ranks)), "");
        std::vector<RankSpec> swapped = ranks;
        std::swap(swapped[0].gcds, swapped[1 + turn % 7].gcds);
        EXPECT_THAT(complaints("closest-gpus", step_on(node, swapped)), HasSubstr("rank 0 runs on"));
    }
}

TEST(Grading, PassesThePlannersBindingOnAnotherKindOfNode) {
    const Hardware node = site_node("tuolumne");
    const Resources resources = whole_node_resources(node, {});
    const Snapshot step = planned_step(node, resources, *make_plan(node, resources, {.ranks = 8, .threads = 3}), {});
    EXPECT_EQ(complaints("two-ranks-a-gcd", step), "");
}

TEST(Grading, SaysWhatIsOff) {
    EXPECT_EQ(complaints("own-cores", with_cpus(1, "9-15,65")), "rank 0 shares core 1 with rank 1; also off: rank 1");
    EXPECT_EQ(complaints("own-cores", with_cpus(2, "17-19,81-83")), "rank 2 has only cores 17-19");
    EXPECT_THAT(complaints("hybrid-masks", with_cpus(0, "0-6")), HasSubstr("rank 0 may run on core 0"));
    EXPECT_THAT(complaints("hybrid-masks", healthy_step()), HasSubstr("rank 0 sees GCD 4"));
    EXPECT_EQ(complaints("one-gpu-each", with_gpus({{1, "4"}})), "ranks 0-1 share GCD 4");
    EXPECT_EQ(complaints("one-gpu-each", with_gpus({{1, "4,5"}})), "rank 1 sees 2 GCDs");
    EXPECT_THAT(complaints("closest-gpus", with_gpus({{0, "5"}, {1, "4"}})), HasSubstr("another L3 group"));
    EXPECT_THAT(complaints("two-nodes", healthy_step()), HasSubstr("it has 1 node"));
    EXPECT_THAT(complaints("pinned-threads", healthy_step()), HasSubstr("thread"));
}

TEST(Grading, LooksAtEveryKindOfNode) {
    EXPECT_EQ(complaints("two-nodes", job_of({healthy_step(), healthy_step(), healthy_step()})), "");
    EXPECT_THAT(complaints("two-nodes", job_of({healthy_step(), healthy_step(), with_gpus({{0, "5"}, {1, "4"}})})),
                HasSubstr("rank 16 runs on"));
}

TEST(Grading, NeverPassesWhatIsUnknown) {
    Snapshot snapshot = healthy_step();
    snapshot.layouts[0].ranks[3].devices = unknown("the HIP worker crashed");
    EXPECT_THAT(complaints("closest-gpus", snapshot), HasSubstr("unknown: the HIP worker crashed"));
    EXPECT_EQ(graded("closest-gpus", snapshot).exit_status(), 1);
    snapshot.software[0] = {};
    EXPECT_THAT(complaints("locale", snapshot), HasSubstr("unknown: "));
    EXPECT_THAT(complaints("rocm-mismatch", snapshot), HasSubstr("unknown: "));
}

TEST(Grading, SeesAFindingThatTheSiteMutes) {
    Snapshot snapshot = healthy_step();
    EXPECT_EQ(complaints("cgroups-and-ipc", snapshot), "");
    confine_to_own_gpus(snapshot);
    snapshot.site.muted = {"gpu-ipc-blocked"};
    EXPECT_THAT(complaints("cgroups-and-ipc", snapshot), HasSubstr("device cgroups hide"));
}

TEST(Grading, SeesAFindingThatAnotherExplains) {
    Exercise exercise;
    exercise.aim.without["gpu-far-from-cores"] = "near";
    const Snapshot idle = with_gpus({{0, "0"}});
    ASSERT_EQ(alarms(idle), std::vector<std::string>{"gpu-idle"});
    EXPECT_FALSE(grade(exercise, idle, {}).passed());
}

TEST(Grading, TakesAnswersFromTheStepItself) {
    EXPECT_EQ(complaints("read-the-map", healthy_step(), " 4 "), "");
    EXPECT_THAT(complaints("read-the-map", healthy_step(), "5"), HasSubstr("wired to other cores"));
    EXPECT_THAT(complaints("read-the-map", healthy_step(), "8"), HasSubstr("not the number"));
    EXPECT_THAT(complaints("read-the-map", healthy_step()), HasSubstr("no answer"));
    EXPECT_EQ(complaints("hip-index", healthy_step(), "0000:D6:00.0"), "");
    EXPECT_THAT(complaints("hip-index", with_gpus({{0, "5"}, {1, "4"}}), "0000:d6:00.0"), HasSubstr("not the one"));
    EXPECT_THAT(complaints("hip-index", healthy_step(), "d6"), HasSubstr("not a whole bus ID"));
}

TEST(Grading, SaysWhyAnExerciseDoesNotFit) {
    const Snapshot apu = step_on(site_node("tuolumne"), {{"1", {0}}});
    EXPECT_THAT(graded("whole-packages", apu).misfit, HasSubstr("packages of 2 GCDs"));
    EXPECT_EQ(graded("whole-packages", apu).exit_status(), 2);

    Hardware small = site_node("lumi");
    small.cores.resize(32);
    EXPECT_THAT(graded("own-cores", step_on(small, {{"1"}})).misfit, HasSubstr("48 usable cores"));

    Hardware lopsided = site_node("lumi");
    for (Gpu& gpu : lopsided.gpus) gpu.nearest_cpus = lopsided.numa[0].cpus;
    EXPECT_THAT(graded("hybrid-masks", step_on(lopsided, {{"1"}})).misfit, HasSubstr("beside its GPU"));
}

}  // namespace
}  // namespace stepcheck::test
