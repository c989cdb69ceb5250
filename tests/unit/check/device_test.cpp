// Ranks that see several GPUs are judged by the one that each will take.

#include "base/format.h"
#include "base/lists.h"
#include "plan/binding.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

/// Each rank sees all eight GPUs, and has the L3 group of that number.
Snapshot step_on_groups(const std::vector<int>& groups, std::optional<DeviceRule> rule = DeviceRule::local_rank) {
    const auto on_group = [](int group) { return RankSpec{strfmt("{}-{}", 8 * group + 1, 8 * group + 7)}; };
    Snapshot step = step_on(site_node("lumi"), mapped(groups, on_group));
    step.step.device = rule;
    return step;
}

TEST(LocalRankDevice, InCoreOrderIsFarForSixOfEight) {
    const Snapshot step = step_on_groups(numbers_below(8));
    EXPECT_THAT(alarms(step), ElementsAre("gpu-far-from-cores"));
    EXPECT_THAT(finding(step, "gpu-far-from-cores").ranks, ElementsAre(0, 1, 4, 5, 6, 7));
    EXPECT_THAT(judged(step_on_groups({6, 7, 2, 3, 0, 1, 4, 5})).findings, IsEmpty());
}

TEST(LocalRankDevice, IsANoteUntilSomethingShowsIt) {
    Snapshot step = step_on_groups(numbers_below(8), std::nullopt);
    EXPECT_EQ(finding(step, "gpu-far-from-cores").severity, Severity::note);
    EXPECT_THAT(finding(step, "gpu-far-from-cores").evidence, ::testing::Contains(HasSubstr("assumed")));
    for (Rank& rank : step.layouts[0].ranks) rank.local_rank = rank.local_id;
    EXPECT_THAT(alarms(step), ElementsAre("gpu-far-from-cores"));
}

TEST(LocalRankDevice, FollowsTheVariableAndCountsModuloTheGpus) {
    Snapshot step = step_on_groups(numbers_below(8), std::nullopt);
    const std::vector<int> wired{4, 5, 2, 3, 6, 7, 0, 1};
    for (Rank& rank : step.layouts[0].ranks) rank.local_rank = wired[rank.local_id] + 8;
    EXPECT_THAT(alarms(step), IsEmpty());
    EXPECT_EQ(finding(step, "device-out-of-range").severity, Severity::note);
}

TEST(LocalRankDevice, ThatIsZeroInAllRanksIsWrongUnlessEachHasAGpuOfItsOwn) {
    const auto with_zeros = [](Snapshot step) {
        for (Rank& rank : step.layouts[0].ranks) rank.local_rank = 0;
        return step;
    };
    const Snapshot step = with_zeros(step_on_groups(numbers_below(8), std::nullopt));
    EXPECT_THAT(alarms(step), ElementsAre("local-rank-wrong"));
    EXPECT_TRUE(any(finding(step, "local-rank-wrong").consequences,
                    [](const Consequence& one) { return one.id == "gpu-idle"; }));
    EXPECT_THAT(judged(with_zeros(healthy_step())).findings, IsEmpty());
}

TEST(LocalRankDevice, ThatIsTheGlobalRankKeepsNodesAlike) {
    Snapshot first = step_on_groups({6, 7, 2, 3, 0, 1, 4, 5});
    for (Rank& rank : first.layouts[0].ranks) rank.local_rank = rank.local_id;
    Snapshot later = first;
    for (Rank& rank : later.layouts[0].ranks) rank.local_rank_is_global = true;
    const Snapshot job = job_of({first, later, later, later});
    EXPECT_EQ(job.layouts.size(), 2U);
    EXPECT_THAT(finding(job, "local-rank-wrong").edit, ElementsAre("use SLURM_LOCALID, not SLURM_PROCID"));
}

TEST(LocalRankDevice, IsFixedWithMasksInTheOrderOfTheVariable) {
    Snapshot step = step_on_groups(numbers_below(8));
    for (Rank& rank : step.layouts[0].ranks) rank.local_rank = 7 - rank.local_id;
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix,
                HasSubstr("mask_cpu:0x7f0000000000,0x7f00000000,0x7f00,0x7f,"));
}

TEST(LocalRankDevice, IsFixedWithoutAVariableThatReordersTheGpus) {
    Snapshot step = step_on_groups(numbers_below(8));
    for (const int rank : numbers_below(8)) set_variable(step, rank, "HIP_VISIBLE_DEVICES", "7,6,5,4,3,2,1,0");
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix, HasSubstr("unset HIP_VISIBLE_DEVICES"));
}

TEST(FirstDevice, OfSeveralIsFixedByOneGpuForEachRank) {
    EXPECT_THAT(finding(step_on_groups({0}, DeviceRule::first), "gpu-far-from-cores").fix,
                HasSubstr("ROCR_VISIBLE_DEVICES=$SLURM_LOCALID"));
}

TEST(LocalRankDevice, IsNotAssumedOfGpusThatARankHasToItself) {
    const Snapshot step = step_on(site_node("lumi"), {{"1-7,9-15", {4, 5}}, {"17-23,25-31", {2, 3}}});
    EXPECT_THAT(derive_run(step).classes.front().used_by(1), ElementsAre(2, 3));
    EXPECT_THAT(table_of(step), Not(HasSubstr("USES")));
}

TEST(LocalRankDevice, IsNotAssumedOfAJobWithoutGpus) {
    Snapshot step = step_on_groups(numbers_below(8), std::nullopt);
    step.layouts[0].allocation.gpu_count = std::nullopt;
    EXPECT_THAT(judged(step).findings, IsEmpty());
}

TEST(FirstDevice, LeavesSevenGpusIdle) {
    const Snapshot step = step_on_groups({6, 7, 2, 3, 0, 1, 4, 5}, DeviceRule::first);
    EXPECT_THAT(alarms(step), ElementsAre("gpu-idle"));
    EXPECT_THAT(finding(step, "gpu-idle").fix, HasSubstr("ROCR_VISIBLE_DEVICES=$SLURM_LOCALID"));
}

TEST(FirstDevice, IsFixedWithTheOptionThatKeptTheJobFromBindingGpus) {
    Snapshot step = step_on_groups(numbers_below(8), DeviceRule::first);
    step.step.variables = {{"SLURM_GPUS_PER_TASK", "1"}};
    EXPECT_THAT(finding(step, "gpu-idle").fix, HasSubstr("--gpu-bind=none"));
}

TEST(LocalRankDevice, ExecNeedNotKnowWhichGpusAreTheJobs) {
    Snapshot step = step_on_groups({0, 1});
    step.layouts[0].allocation.gpu_count = 2;
    const auto bind = [&](Request request) {
        return bind_ranks(step.hardware[0], step.layouts[0], step.site, {request, request});
    };
    EXPECT_FALSE(bind({}));
    EXPECT_TRUE(bind({.keeps_gpus = true}));
}

TEST(LocalRankDevice, ExecLeavesCoresThatAreRightAndNeverChoosesAGpu) {
    const auto bindings_on = [](const std::vector<int>& groups) {
        const Snapshot step = step_on_groups(groups);
        return bind_ranks(step.hardware[0], step.layouts[0], step.site, std::vector(8, Request{.keeps_gpus = true}))
            .value();
    };
    EXPECT_TRUE(
        all(bindings_on({6, 7, 2, 3, 0, 1, 4, 5}), [](const Binding& one) { return !one.cpus && one.gcds.empty(); }));
    const Binding moved = bindings_on(numbers_below(8)).front();
    EXPECT_EQ(moved.cpus, cpus("49-55"));
    EXPECT_THAT(moved.gcds, IsEmpty());
}

}  // namespace
}  // namespace stepcheck::test
