#include "base/lists.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

Hardware laptop() {
    Hardware hardware;
    for (int core = 0; core < 8; ++core) hardware.cores.push_back({core, core + 8});
    hardware.l3_groups = {cpus("0-3,8-11"), cpus("4-7,12-15")};
    hardware.numa = {{0, cpus("0-15")}};
    return hardware;
}

Snapshot one_core_each_after_asking_for_seven() {
    Snapshot step = step_on(site_node("lumi"), {{"0"}, {"8"}, {"16"}, {"24"}});
    for (int rank = 0; rank < 4; ++rank) set_variable(step, rank, "SLURM_CPUS_PER_TASK", "7");
    return step;
}

void pin_threads(Snapshot& step, int rank, const std::vector<std::string>& masks) {
    step.layouts[0].ranks[rank].team = Team{count_of(masks), mapped(masks, [](const auto& mask) {
                                                return Thread{0, cpus(mask)};
                                            })};
}

TEST(HealthyStep, HasNoFindingAtAll) {
    EXPECT_THAT(judged(healthy_step()).findings, IsEmpty());
    EXPECT_EQ(judged(healthy_step()).exit_status(true), 0);
}

TEST(RanksUnbound, IsTheOnlyFindingOfUnboundRanks) {
    Snapshot step = step_on(site_node("lumi"), {{"0-127", {0}}, {"0-127", {1}}, {"0-127", {2}}});
    EXPECT_THAT(alarms(step), ElementsAre("ranks-unbound"));
    EXPECT_THAT(finding(step, "ranks-unbound").fix, HasSubstr("--cpu-bind=mask_cpu:"));
    EXPECT_EQ(judged(step).exit_status(false), 0);
    EXPECT_EQ(judged(step).exit_status(true), 1);
}

TEST(RanksUnbound, IsSilentOnALaptopAndForOneRank) {
    EXPECT_THAT(judged(step_on(laptop(), {{"0-15"}, {"0-15"}, {"0-15"}, {"0-15"}})).findings, IsEmpty());
    EXPECT_THAT(judged(step_on(site_node("lumi"), {{"0-127"}})).findings, IsEmpty());
}

TEST(CoresShared, NamesSiblingsWhileCoresAreIdle) {
    const Snapshot step = step_on(site_node("lumi"), {{"0"}, {"64"}, {"1"}});
    EXPECT_THAT(alarms(step), ElementsAre("cores-shared"));
    EXPECT_THAT(finding(step, "cores-shared").ranks, ElementsAre(0, 1));
}

TEST(CoresShared, NamesFourRanksOnOneCore) {
    EXPECT_THAT(alarms(step_on(site_node("lumi"), {{"1"}, {"1"}, {"1"}, {"1"}})), ElementsAre("cores-shared"));
}

TEST(CoresShared, AllowsARankOnEveryHardwareThread) {
    const auto ranks = mapped(numbers_below(16), [](int cpu) { return RankSpec{std::to_string(cpu)}; });
    EXPECT_THAT(judged(step_on(laptop(), ranks)).findings, IsEmpty());
}

TEST(CoresShared, AllowsASharedMaskUntilItIsFull) {
    Snapshot step = step_on(site_node("lumi"),
                            {{"0-15"}, {"0-15"}, {"16-31"}, {"16-31"}, {"32-47"}, {"32-47"}, {"48-63"}, {"48-63"}});
    EXPECT_THAT(alarms(step), IsEmpty());
    set_threads(step, 8);
    EXPECT_THAT(alarms(step), IsEmpty());
    set_threads(step, 9);
    EXPECT_THAT(alarms(step), ElementsAre("cores-shared"));
}

TEST(CoresShared, SeesThreadsOfTwoRanksPinnedToOneCore) {
    Snapshot step = step_on(site_node("lumi"), {{"0-7"}, {"0-7"}});
    set_threads(step, 2);
    ASSERT_THAT(alarms(step), IsEmpty());
    pin_threads(step, 0, {"0", "1"});
    pin_threads(step, 1, {"0", "1"});
    EXPECT_THAT(alarms(step), ElementsAre("cores-shared"));
}

TEST(CoresShared, BlamesNobodyWhereTheJobHasTooFewCpus) {
    Snapshot step = step_on(site_node("lumi"), {{"0,64"}, {"0,64"}, {"0,64"}, {"0,64"}});
    step.layouts[0].allocation.job_cpu_count = 2;
    const Finding note = finding(step, "cores-shared");
    EXPECT_EQ(note.severity, Severity::note);
    EXPECT_THAT(note.evidence.back(), HasSubstr("nothing better"));
}

TEST(CpusPerTask, ExplainsTheThreadsThatDoNotFit) {
    Snapshot step = one_core_each_after_asking_for_seven();
    set_threads(step, 7);
    EXPECT_THAT(alarms(step), ElementsAre("cpus-per-task-not-inherited"));
    EXPECT_THAT(finding(step, "cpus-per-task-not-inherited").fix, HasSubstr("mask_cpu:0x7f000000000000,"));
}

TEST(CpusPerTask, IsSilentWhereSlurmInheritsItOrTheUserGaveAMap) {
    Snapshot later = one_core_each_after_asking_for_seven();
    later.step.slurm = Version{23, 11, 0};
    EXPECT_THAT(alarms(later), IsEmpty());
    Snapshot map = one_core_each_after_asking_for_seven();
    set_variable(map, 0, "SLURM_CPU_BIND_TYPE", "map_cpu:");
    EXPECT_THAT(alarms(map), IsEmpty());
}

TEST(OneCoreForManyGpus, NotesTheTorchrunTrap) {
    EXPECT_EQ(finding(step_on(site_node("lumi"), {{"1"}}), "one-core-for-many-gpus").severity, Severity::note);
    EXPECT_THAT(judged(step_on(site_node("lumi"), {{"0-63"}})).findings, IsEmpty());
}

TEST(ThreadsExceedCpus, AsksForMoreCpusIfThereAreAnyAndElseForFewerThreads) {
    Snapshot step = healthy_step();
    set_threads(step, 7);
    ASSERT_THAT(alarms(step), IsEmpty());
    set_threads(step, 14);
    EXPECT_THAT(finding(step, "threads-exceed-cpus").fix, HasSubstr("mask_cpu:0x7f000000000000007f000000000000,"));
    set_threads(step, 56);
    EXPECT_EQ(finding(step, "threads-exceed-cpus").fix, "export OMP_NUM_THREADS=7");
}

TEST(ThreadsPiled, WarnsOfOnePlaceAndOnlyNotesSiblings) {
    Snapshot step = step_on(site_node("lumi"), {{"0-3,64-67"}});
    pin_threads(step, 0, {"0,64", "1,65", "2,66"});
    EXPECT_EQ(judged(step).find("threads-piled"), nullptr);
    pin_threads(step, 0, {"0", "64", "1", "65"});
    EXPECT_EQ(finding(step, "threads-piled").severity, Severity::note);
    pin_threads(step, 0, {"0", "0", "0"});
    EXPECT_EQ(finding(step, "threads-piled").severity, Severity::warning);
}

}  // namespace
}  // namespace stepcheck::test
