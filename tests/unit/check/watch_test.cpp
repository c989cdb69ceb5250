// Each verdict on a running program, beside the healthy jobs that look like it.

#include "base/format.h"
#include "base/lists.h"
#include "derive/observations.h"
#include "snapshot/snapshot_file.h"
#include "support/assertions.h"
#include "support/watched.h"

namespace stepcheck::test {
namespace {

using ::testing::Contains;

Activity& activity_of(Snapshot& step) { return *step.hosts[0].activity; }
GpuUse& gpus_of(Snapshot& step, int rank) { return *step.layouts[0].ranks[rank].sighting->gpus; }
Snapshot piled() {
    return watched_in_gpu_order([](int /*rank*/) { return 0; });
}
std::string observed(const Snapshot& step) { return join(observations_of(derive_run(step)), "\n"); }

Snapshot with_libraries(const std::vector<std::string>& paths) {
    Snapshot step = watched_in_gpu_order();
    for (Rank& rank : step.layouts[0].ranks) rank.sighting->libraries = paths;
    return step;
}

void crowd(Snapshot& step, int rank, int threads, int wait, int wait_ever) {
    RankFigures& figures = activity_of(step).ranks[rank];
    std::tie(figures.busy_threads, figures.wait_percent, figures.wait_percent_ever) =
        std::tuple(threads, wait, wait_ever);
}

TEST(Watched, WellPlacedRanksHaveNoFindingAndNothingToDescribe) {
    const Snapshot step = watched_in_gpu_order();
    EXPECT_THAT(judged(step).findings, IsEmpty());
    EXPECT_THAT(judged(step).not_checked, IsEmpty());
    EXPECT_EQ(observed(step), "");
}

TEST(Watched, RanksPiledOnOneGpuAreToldToChoose) {
    EXPECT_THAT(alarms(piled()), ElementsAre("gpu-idle"));
    const Finding found = finding(piled(), "gpu-idle");
    EXPECT_THAT(found.evidence, Contains(HasSubstr("never chooses a device")));
    EXPECT_THAT(found.edit.front(), HasSubstr("hipSetDevice(local_rank)"));
    EXPECT_TRUE(found.relaunches());
}

TEST(Watched, NoLaunchIsOfferedWhereTheProgramNamesItsOwnGpus) {
    const Finding found = finding(watched_in_gpu_order([](int rank) { return 2 + rank % 2; }), "gpu-idle");
    EXPECT_FALSE(found.relaunches());
    EXPECT_THAT(found.edit, ElementsAre(HasSubstr("hipSetDevice")));
}

TEST(Watched, MoreRanksThanGpusAreFineIfSpreadEvenly) {
    const auto sixteen = [](int last_gcd) {
        const std::vector<int> groups{6, 7, 2, 3, 0, 1, 4, 5};
        return watched_step(mapped(numbers_below(16), [&](int i) {
            return RankSpec{std::to_string(8 * groups[i % 8] + 1 + i / 8), {i == 15 ? last_gcd : i % 8}};
        }));
    };
    EXPECT_THAT(alarms(sixteen(7)), IsEmpty());
    EXPECT_THAT(alarms(sixteen(6)), ElementsAre("gpu-shared-unevenly"));
}

TEST(Watched, AJobThatIsStillStartingIsNotAccused) {
    Snapshot step = piled();
    activity_of(step).age = 20;
    EXPECT_THAT(alarms(step), ElementsAre("gpu-idle"));
    activity_of(step).gpus[0].load_percent = 0;
    for (RankFigures& rank : activity_of(step).ranks) rank.gpu_mib = 141;
    EXPECT_THAT(judged(step).findings, IsEmpty());
    EXPECT_THAT(table_of(step), HasSubstr("No verdict"));
    activity_of(step).age = 300;
    EXPECT_THAT(alarms(step), ElementsAre("gpu-idle"));
}

TEST(Watched, AGpuIsUnusedOnlyMinutesIntoTheStepAndIfNothingElseHasIt) {
    Snapshot step = watched_step({{"49-55", {0}}, {"57-63", {1}}});
    EXPECT_EQ(finding(step, "gpu-unused").severity, Severity::note) << "they came with the node";
    step.step.variables.set("SLURM_GPUS_PER_NODE", "8");
    EXPECT_THAT(alarms(step), ElementsAre("gpu-unused"));
    activity_of(step).age = 100;
    EXPECT_THAT(judged(step).findings, IsEmpty());
    step.step.watch->exit_status = 1;
    EXPECT_THAT(judged(step).findings, IsEmpty());
    step.step.watch->exit_status = 0;
    EXPECT_THAT(alarms(step), ElementsAre("gpu-unused"));
    step.layouts[0].allocation.gcds_of_others = {2, 3, 4, 5, 6, 7};
    EXPECT_THAT(judged(step).findings, IsEmpty());
}

TEST(Watched, ARankWithoutAGpuIsNamedOnlyIfAGpuIsLeftForIt) {
    Snapshot step = watched_in_gpu_order();
    step.step.variables.set("SLURM_GPUS_PER_NODE", "8");
    gpus_of(step, 5) = {};
    EXPECT_THAT(finding(step, "gpu-unused").ranks, ElementsAre(5));
    EXPECT_THAT(finding(step, "gpu-unused").evidence, Contains("rank 5 has not started HIP"));
    gpus_of(step, 4).own = {4, 5};
    EXPECT_THAT(alarms(step), IsEmpty());
}

TEST(Watched, AFarGpuIsAWarningAndItsFixKeepsTheProgramsChoice) {
    const Snapshot step = watched_in_gpu_order([](int rank) { return 7 - rank; });
    const Finding found = finding(step, "gpu-far-from-cores");
    EXPECT_EQ(found.severity, Severity::warning);
    EXPECT_THAT(found.fix, HasSubstr("mask_cpu:0x7f0000000000,0x7f00000000,0x7f00,0x7f,"));
    EXPECT_THAT(judged(watched_step({{"1-63", numbers_below(8)}})).findings, IsEmpty()) << "one process for all GPUs";
}

TEST(Watched, CrowdingTakesTooManyBusyThreadsAndALastingWait) {
    const auto with = [](int threads, int wait, int wait_ever) {
        Snapshot step = watched_in_gpu_order();
        crowd(step, 2, threads, wait, wait_ever);
        return step;
    };
    EXPECT_THAT(alarms(with(12, 500, 400)), ElementsAre("threads-exceed-cpus"));
    EXPECT_THAT(finding(with(12, 500, 400), "threads-exceed-cpus").ranks, ElementsAre(2));
    EXPECT_THAT(alarms(with(7, 500, 400)), IsEmpty());
    EXPECT_THAT(alarms(with(12, 10, 400)), IsEmpty());
    EXPECT_THAT(alarms(with(12, 500, 3)), IsEmpty()) << "a burst";
}

TEST(Watched, RanksOnOneCoreAreCrowdedUnlessEachHasAHardwareThread) {
    const auto two = [](const char* second) {
        Snapshot step = watched_step({{"49", {0}}, {second, {1}}});
        for (const int rank : {0, 1}) crowd(step, rank, 1, 50, 50);
        return alarms(step);
    };
    EXPECT_THAT(two("49"), ElementsAre("cores-shared"));
    EXPECT_THAT(two("113"), IsEmpty());
}

TEST(Watched, ThreadsThatInheritOnePlaceAreToldToUnsetThePinning) {
    Snapshot step = watched_step({{"49", {0}}});
    step.layouts[0].ranks[0].variables = {{"OMP_PROC_BIND", "true"}, {"SLURM_CPUS_PER_TASK", "7"}};
    crowd(step, 0, 5, 400, 400);
    EXPECT_EQ(finding(step, "threads-exceed-cpus").fix, "unset OMP_PROC_BIND");
}

TEST(Watched, NodesFoldThoughTheirFiguresDifferAndTheCrowdedOneIsNamed) {
    std::vector<Snapshot> nodes(3, watched_in_gpu_order());
    crowd(nodes[1], 2, 12, 500, 400);
    const Snapshot job = job_of(nodes);
    EXPECT_EQ(job.layouts.size(), 1U);
    EXPECT_THAT(finding(job, "threads-exceed-cpus").hosts, ElementsAre(job.hosts[1].name));
    EXPECT_THAT(finding(job, "threads-exceed-cpus").ranks, ElementsAre(10));
}

TEST(Watched, AContextOnDeviceZeroIsANoteAndCopiesToANeighbourAreNothing) {
    Snapshot step = watched_in_gpu_order();
    for (int rank = 1; rank < 8; ++rank) gpus_of(step, rank).stray = {0};
    EXPECT_THAT(alarms(step), IsEmpty());
    EXPECT_THAT(finding(step, "gpu-stray-context").ranks, ElementsAre(1, 2, 3, 4, 5, 6, 7));
    for (int rank = 0; rank < 8; ++rank) gpus_of(step, rank).stray = {(rank + 1) % 8};
    EXPECT_THAT(judged(step).findings, IsEmpty());
}

TEST(Watched, TwoHipRuntimesAreMixedAndAWheelsOwnIsNot) {
    const std::string wheel = "/venv/torch/lib/libamdhip64.so";
    EXPECT_THAT(alarms(with_libraries({"/opt/rocm/lib/libamdhip64.so.5.7.50700", wheel})), ElementsAre("rocm-mixed"));
    EXPECT_THAT(alarms(with_libraries({wheel, "/venv/torch/lib/librccl.so"})), IsEmpty());
}

TEST(Watched, CrayMpichNeedsItsGtlOnlyIfGpuSupportIsAskedFor) {
    const auto with = [](const std::vector<std::string>& libraries, const char* support) {
        Snapshot step = with_libraries(libraries);
        step.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", support);
        return alarms(step);
    };
    const std::string cray = "/opt/cray/lib/libmpi_gnu_123.so.12";
    EXPECT_THAT(with({cray}, "1"), ElementsAre("gtl-not-linked"));
    EXPECT_THAT(with({cray}, "0"), IsEmpty());
    EXPECT_THAT(with({cray, "/opt/cray/lib/libmpi_gtl_hsa.so.0"}, "1"), IsEmpty());
    EXPECT_THAT(with({}, "1"), IsEmpty());
}

TEST(Watched, RcclWithoutItsPluginIsANoteOnSeveralNodes) {
    const auto ids = [](const std::vector<std::string>& libraries, const char* plugin, int nodes) {
        Snapshot step = with_libraries(libraries);
        step.software[0].frameworks->rccl = RcclNetwork{true, {"hsn0"}, plugin, {}};
        const Snapshot job = job_of(std::vector<Snapshot>(nodes, step));
        EXPECT_THAT(alarms(job), IsEmpty());
        return mapped(judged(job).findings, [](const Finding& found) { return found.id; });
    };
    const std::string rccl = "/opt/rocm/lib/librccl.so.1";
    EXPECT_THAT(ids({rccl}, "", 2), ElementsAre("rccl-plugin-missing"));
    EXPECT_THAT(ids({rccl}, "", 1), IsEmpty());
    EXPECT_THAT(ids({rccl}, "/opt/ofi/librccl-net.so", 2), IsEmpty());
    EXPECT_THAT(ids({}, "", 2), IsEmpty());
}

TEST(Watched, StarvationStragglersHangsAndFullMemoryAreDescribedAndNotJudged) {
    Snapshot step = watched_in_gpu_order();
    Activity& activity = activity_of(step);
    activity.gpus[3].load_percent = 12;
    activity.gpus[6].used_mib = 65000;
    activity.ranks[3] = {.workers = 4,
                         .busy_threads = 4,
                         .busy_cpus = cpus("25-31"),
                         .cpu_percent = 405,
                         .workers_percent = 398,
                         .gpu_mib = 14000};
    EXPECT_THAT(observed(step), HasSubstr("beside 4 busy workers; it may wait for its data loader"));
    EXPECT_THAT(observed(step),
                HasSubstr(strfmt("rank 3 on {} has 12 % GPU load, where the median is 97 %", step.hosts[0].name)));
    EXPECT_THAT(observed(step), HasSubstr("GCD 6"));
    EXPECT_THAT(judged(step).findings, IsEmpty());
    for (RankFigures& rank : activity.ranks) rank = {.busy_threads = 0, .gpu_mib = 14000};
    for (GpuFigures& gpu : activity.gpus) gpu.load_percent = 0;
    EXPECT_THAT(observed(step), HasSubstr("the ranks have hardly used a CPU or a GPU"));
    EXPECT_THAT(judged(step).findings, IsEmpty());
}

TEST(Watched, GpusThatCouldNotBeSeenAreNotPassed) {
    Snapshot step = watched_in_gpu_order();
    for (Rank& rank : step.layouts[0].ranks) rank.sighting->gpus = unknown("no list");
    const auto gaps = mapped(judged(step).not_checked, [](const Skipped& gap) { return gap.id; });
    EXPECT_THAT(gaps, ::testing::IsSupersetOf({"gpu-idle", "gpu-unused", "gpu-far-from-cores"}));
}

TEST(Watched, ASnapshotComesBackWholeAndABrokenOneIsRefused) {
    Snapshot step = piled();
    EXPECT_EQ(table_of(parse_snapshot(snapshot_text(step), "file")), table_of(step));
    const auto refused = [&](const std::function<void(Snapshot&)>& harm) {
        Snapshot broken = step;
        harm(broken);
        return refusal([&] { parse_snapshot(snapshot_text(broken), "file"); });
    };
    EXPECT_THAT(refused([](Snapshot& one) { activity_of(one).ranks.pop_back(); }), HasSubstr("watched ranks"));
    EXPECT_THAT(refused([](Snapshot& one) { gpus_of(one, 0).own = {8}; }), HasSubstr("GCD in use"));
    EXPECT_THAT(refused([](Snapshot& one) { one.hosts[0].activity.reset(); }), HasSubstr("activity"));
    EXPECT_THAT(refused([](Snapshot& one) { one.step.watch.reset(); }), HasSubstr("watch"));
}

}  // namespace
}  // namespace stepcheck::test
