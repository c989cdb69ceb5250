// What a fix changes: as little as cures, in the job or else in its request.

#include "plan/remedy.h"

#include "base/format.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

/// Ranks in core order, each with the GPU of its number.
Snapshot crossed_step(const std::string& site) {
    const auto in_order = [](int i) { return RankSpec{strfmt("{}-{}", 8 * i + 1, 8 * i + 7), {i}}; };
    Snapshot step = step_on(site_node("lumi"), mapped(numbers_below(8), in_order));
    step.site = choose_site(Environment(), site);
    step.layouts[0].allocation.job_cpu_count = 112;
    return step;
}

Snapshot under_flux(Snapshot step) {
    step.step.launcher = Launcher::flux;
    step.layouts[0].allocation.job_cpu_count = step.layouts[0].allocation.gpu_count = std::nullopt;
    return step;
}

TEST(Remedy, IsNotTheLineThatHasJustFailed) {
    Snapshot step = crossed_step("frontier");
    ASSERT_THAT(finding(step, "gpu-far-from-cores").fix, HasSubstr("--gpu-bind=closest"));
    step.step.variables = {{"SLURMD_TRES_BIND", "gres/gpu:closest"},
                           {"SLURM_TRES_PER_TASK", "cpu=7,gres/gpu=1"},
                           {"SLURM_THREADS_PER_CORE", "1"}};
    for (Rank& rank : step.layouts[0].ranks) rank.variables["SLURM_CPUS_PER_TASK"] = "7";
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix, Not(HasSubstr("closest")));
}

TEST(Remedy, AsksForTheCoresOfANodeWhoseGpusTheJobHas) {
    Snapshot step = crossed_step("lumi");
    for (Rank& rank : step.layouts[0].ranks) rank.cpus = {rank.local_id / 4 * 8 + rank.local_id % 4 + 1};
    Allocation& allocation = step.layouts[0].allocation;
    allocation = {cpus("1-4,9-12"), cpus("1-4,9-12,65-68,73-76"), 16, 16, 8};
    const Finding found = finding(step, "gpu-far-from-cores");
    EXPECT_EQ(found.severity, Severity::warning);
    EXPECT_EQ(found.edit.front(), "add #SBATCH --exclusive");
}

TEST(Remedy, KeepsTheCoresThatWereAskedForThoughFewerWouldBeNearer) {
    Snapshot step = step_on(site_node("lumi"), {{"0-19", {0}}, {"20-39", {1}}});
    set_threads(step, 4);
    for (Rank& rank : step.layouts[0].ranks) rank.variables["SLURM_CPUS_PER_TASK"] = "20";
    EXPECT_EQ(finding(step, "gpu-far-from-cores").fix, "");
}

TEST(Remedy, TakesAwayAWrapperThatWouldUndoIt) {
    Snapshot step = crossed_step("lumi");
    step.step.launcher = Launcher::mpirun;
    EXPECT_THAT(finding(step, "gpu-far-from-cores").edit,
                ElementsAre("add --bind-to none to the mpirun line, in place of any other --bind-to",
                            "remove the wrapper or the line that sets ROCR_VISIBLE_DEVICES",
                            "before the program, put stepcheck exec --threads=7 --"));
}

TEST(Remedy, UnsetsEveryCopyOfAListThatMisses) {
    Snapshot step = step_on(site_node("lumi"), {{"0-63"}});
    step.step.launcher = Launcher::none;
    step.layouts[0].ranks[0].denied_gcds = {0, 1, 2, 3};
    for (const char* const name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"})
        set_variable(step, 0, name, "4,5,6,7");
    EXPECT_EQ(finding(step, "visible-devices-invalid").fix, "unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES");
}

TEST(Flux, GivesAJobWithAllCoresAllGpusWhateverItsRanksSee) {
    const auto on_gpus = [](int cores) {
        return under_flux(step_on(site_node("lumi"), mapped(numbers_below(8), [&](int i) {
                                      return RankSpec{strfmt("{}-{}", cores * i, cores * i + cores - 1), {4 + i % 2}};
                                  })));
    };
    EXPECT_THAT(finding(on_gpus(8), "gpu-idle").fix, HasSubstr("-o mpibind=off stepcheck exec"));
    EXPECT_THAT(alarms(on_gpus(2)), IsEmpty());
}

TEST(Flux, LeavesAnEmptyListByMistakeAndMinusOneOnPurpose) {
    Snapshot step = under_flux(step_on(site_node("lumi"), {{"0-7"}, {"8-15"}}));
    for (const int rank : {0, 1}) set_variable(step, rank, "ROCR_VISIBLE_DEVICES", "");
    EXPECT_THAT(alarms(step), ElementsAre("gpu-none-visible"));
    for (const int rank : {0, 1}) set_variable(step, rank, "ROCR_VISIBLE_DEVICES", "-1");
    EXPECT_THAT(alarms(step), IsEmpty());
}

TEST(Torchrun, IsGivenItsOwnOptionOnlyWhereItHasIt) {
    Snapshot step = step_on(site_node("lumi"), std::vector(8, RankSpec{"0-127"}));
    step.step.launcher = Launcher::torchrun;
    for (Rank& rank : step.layouts[0].ranks) rank.local_rank = rank.local_id;
    const auto edit_with = [&](const std::string& version) {
        step.software[0].app.emplace().python =
            PythonEnvironment{"python", {{"torch", {version, "/lib"}}}, TorchBuild::rocm, {}};
        return judged(step).find("ranks-unbound")->edit.back();
    };
    EXPECT_EQ(edit_with("2.10.0+rocm7.0"), "add --numa-binding=exclusive to the torchrun line");
    EXPECT_THAT(edit_with("2.7.1+rocm6.2"), HasSubstr("--no-python stepcheck exec"));
}

TEST(Torchrun, WithoutSrunIsRightOnOneNodeAndWrongOnTwo) {
    Snapshot step = healthy_step();
    step.step.launcher = Launcher::torchrun;
    step.step.batch_tasks = 8;
    step.step.batch_nodes = 1;
    ASSERT_THAT(alarms(step), IsEmpty());
    step.step.batch_nodes = 2;
    EXPECT_THAT(alarms(step), ElementsAre("srun-missing"));
}

TEST(HealthyReport, HasNoTableOfGpusAndNamesWhatItsSiteMutes) {
    EXPECT_THAT(table_of(healthy_step()), Not(HasSubstr("PACKAGE")));
    EXPECT_THAT(table_of(healthy_step(), true), HasSubstr("PACKAGE"));
    Snapshot step = crossed_step("lumi");
    EXPECT_THAT(table_of(step), HasSubstr("PACKAGE"));
    step.site.muted = {"gpu-far-from-cores"};
    EXPECT_THAT(table_of(step), HasSubstr("site profile: lumi, which muted gpu-far-from-cores"));
}

}  // namespace
}  // namespace stepcheck::test
