#include <map>

#include "base/format.h"
#include "base/json_codec.h"
#include "base/lists.h"
#include "os/files.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

Snapshot with_gpus_traded(int one, int other) {
    Snapshot step = healthy_step();
    std::vector<Rank>& ranks = step.layouts[0].ranks;
    std::swap(ranks[one].variables, ranks[other].variables);
    std::swap(ranks[one].devices, ranks[other].devices);
    return step;
}

TEST(GpuFarFromCores, NamesTheTwoRanksThatTradeGpus) {
    const Snapshot step = with_gpus_traded(0, 7);
    EXPECT_THAT(alarms(step), ElementsAre("gpu-far-from-cores"));
    EXPECT_THAT(finding(step, "gpu-far-from-cores").ranks, ElementsAre(0, 7));
}

TEST(GpuFarFromCores, IsFixedInEachSitesOwnForm) {
    Snapshot step = with_gpus_traded(0, 7);
    step.layouts[0].allocation.job_cpu_count = 112;
    step.site = choose_site(Environment(), "frontier");
    EXPECT_EQ(finding(step, "gpu-far-from-cores").fix,
              "srun -N1 -n8 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=closest ./app");
    step.site = choose_site(Environment(), "lumi");
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix,
                HasSubstr("--cpu-bind=mask_cpu:0xfe000000000000,0xfe00000000000000,"));
}

TEST(GpuFarFromCores, IsFixedWithTheCoresThatTheRanksHave) {
    Snapshot step = with_gpus_traded(0, 7);
    set_threads(step, 1);
    step.site.form = SrunForm::exec;
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix, HasSubstr("--threads=7"));
}

TEST(GpuFarFromCores, IsFixedWithoutWhatALaterSlurmWouldInherit) {
    Snapshot step = with_gpus_traded(0, 7);
    confine_to_own_gpus(step);
    step.step.variables = {{"SLURM_TRES_PER_TASK", "cpu:6"}, {"SLURM_TRES_BIND", "gres/gpu:closest"}};
    EXPECT_THAT(finding(step, "gpu-far-from-cores").fix,
                HasSubstr("env -u SLURM_CPUS_PER_TASK -u SLURM_TRES_PER_TASK srun -N1 -n8 --gpu-bind=none "));
}

TEST(GpuFarFromCores, BlamesNobodyOnASharedNodeThatAllowsNothingBetter) {
    Snapshot step = step_on(site_node("lumi"), {{"1-7", {0}}, {"9-15", {1}}});
    Allocation& allocation = step.layouts[0].allocation;
    allocation = {cpus("1-7,9-15"), cpus("1-7,9-15,65-71,73-79"), 28, 28, 2};
    const Finding note = finding(step, "gpu-far-from-cores");
    EXPECT_EQ(note.severity, Severity::note);
    EXPECT_THAT(note.evidence.back(), HasSubstr("only a whole node"));
    EXPECT_EQ(note.fix, "");

    allocation = {cpus("1-7,9-15"), cpus("1-7,9-15,49-55"), 21, 14, 2};
    EXPECT_THAT(alarms(step), ElementsAre("gpu-far-from-cores"));
}

TEST(GpuFarFromCores, IsNotCheckedWithoutAnAnswerFromHip) {
    Snapshot step = healthy_step();
    step.layouts[0].ranks[3].devices = unknown("it hung");
    const Assessment assessment = judged(step);
    EXPECT_FALSE(has(assessment.passed, "gpu-far-from-cores"));
    EXPECT_TRUE(any(assessment.not_checked,
                    [](const Skipped& s) { return s.id == "gpu-far-from-cores" && s.reason == "it hung"; }));
}

TEST(GpuOtherL3, IsANoteAndOnlyWhereTheBoardCares) {
    const Snapshot step = with_gpus_traded(0, 1);
    EXPECT_THAT(alarms(step), IsEmpty());
    EXPECT_THAT(finding(step, "gpu-other-l3").ranks, ElementsAre(0, 1));
    EXPECT_EQ(judged(step_on(site_node("tuolumne"), {{"17-23", {0}}, {"25-31", {1}}})).find("gpu-other-l3"), nullptr);
}

TEST(RankStraddlesDomains, SpeaksOnlyWhereItIsNeedless) {
    const Hardware node = site_node("lumi");
    EXPECT_THAT(alarms(step_on(node, {{"14-17"}, {"20-23"}})), ElementsAre("rank-straddles-domains"));
    EXPECT_EQ(finding(step_on(node, {{"5-8"}, {"20-23"}}), "rank-straddles-domains").severity, Severity::note);
    EXPECT_THAT(judged(step_on(node, {{"1-7,9-15", {4, 5}}, {"17-23,25-31", {2, 3}}})).passed,
                ::testing::Contains("rank-straddles-domains"));
    EXPECT_THAT(judged(step_on(node, {{"0-31"}, {"32-63"}})).passed, ::testing::Contains("rank-straddles-domains"));
    EXPECT_THAT(alarms(step_on(node, {{"0-31"}, {"32-63"}})), IsEmpty());
    EXPECT_THAT(judged(step_on(node, {{"0-31", {2, 3, 4, 5}}, {"32-63", {0, 1, 6, 7}}})).findings, IsEmpty());
}

TEST(MemoryBoundFar, SparesLocalAndInterleavedMemory) {
    Snapshot step = healthy_step();
    MemoryPolicy& policy = step.layouts[0].ranks[0].memory;
    for (const MemoryPolicy& fine : {MemoryPolicy{MemoryMode::bind, {0}}, MemoryPolicy{MemoryMode::bind, {0, 3}},
                                     MemoryPolicy{MemoryMode::interleave, {2, 3}}}) {
        policy = fine;
        EXPECT_THAT(alarms(step), IsEmpty());
    }
    policy = {MemoryMode::bind, {3}};
    EXPECT_THAT(finding(step, "memory-bound-far").ranks, ElementsAre(0));
}

/// The one-node steps of a published run. A rank's mask is taken to be the CPUs that its threads were seen on.
std::vector<Snapshot> steps_of(const Json& run) {
    const Hardware node = site_node("lumi");
    const std::map<std::string, int> gcd_of_bus{{"c1", 0}, {"c6", 1}, {"c9", 2}, {"ce", 3}, {"cc", 3},
                                                {"d1", 4}, {"d6", 5}, {"d9", 6}, {"de", 7}, {"dc", 7}};
    std::map<std::string, std::map<int, RankSpec>> hosts;
    int row_number = 0;
    for (const Json& row : run["rows"]) {
        const std::string host =
            run["independent_steps"] ? std::to_string(row_number++) : row["node"].get<std::string>();
        RankSpec& rank = hosts[host][row["rank"]];
        rank.cpus += (rank.cpus.empty() ? "" : ",") + std::to_string(row["hwt"].get<int>());
        rank.gcds = mapped(row["bus_id"], [&](const Json& bus) { return gcd_of_bus.at(bus); });
    }
    return mapped(hosts, [&](const auto& host) {
        Snapshot step = step_on(node, mapped(host.second, [](const auto& rank) { return rank.second; }));
        step.hosts[0].ranks = mapped(host.second, [](const auto& rank) { return rank.first; });
        step.step.whole_job = false;
        return step;
    });
}

/// The data's labels count any GPU that a rank sees. So where ranks see the same ones, this adds those that have a
/// core outside the block of `cores` cores with the GCD of their local rank, by the board's wiring.
void add_off_by_local_rank(std::vector<int>& off, const Snapshot& step, int cores) {
    const std::vector<int> first_core_of_gcd{48, 56, 16, 24, 0, 8, 32, 40};
    const std::vector<Rank>& ranks = step.layouts[0].ranks;
    const std::string list = ranks.front().variables.text("ROCR_VISIBLE_DEVICES");
    const std::vector<std::string> seen = split(list, ',');
    if (ranks.size() < 2 || seen.size() < 2 || ranks.back().variables.text("ROCR_VISIBLE_DEVICES") != list) return;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        const int start = first_core_of_gcd[std::stoi(seen[i % seen.size()])] / cores * cores;
        const CpuSet block = cpus(strfmt("{}-{},{}-{}", start, start + cores - 1, start + 64, start + cores + 63));
        if (!block.contains(ranks[i].cpus)) off.push_back(step.hosts[0].ranks[i]);
    }
}

TEST(PublishedRuns, FlagExactlyTheRanksThatAreOff) {
    const auto path = shared_path("data/published-runs.jsonl");
    if (!path) GTEST_SKIP() << "the published runs are not here";
    int runs = 0;
    for (const std::string& line : split(trim(read_file(*path).value()), '\n')) {
        const Json run = Json::parse(line);
        if (run["node_kind"] != "ex235a") continue;
        ++runs;
        std::vector<int> far;
        std::vector<int> off_l3;
        auto wanted_far = run["derived"]["ranks_off_numa"].get<std::vector<int>>();
        auto wanted_off_l3 = run["derived"]["ranks_off_l3"].get<std::vector<int>>();
        for (const Snapshot& step : steps_of(run)) {
            add_off_by_local_rank(wanted_far, step, 16);
            add_off_by_local_rank(wanted_off_l3, step, 8);
            const Assessment assessment = judged(step);
            if (const Finding* const found = assessment.find("gpu-far-from-cores")) append(far, found->ranks);
            if (const Finding* const found = assessment.find("gpu-other-l3")) append(off_l3, found->ranks);
        }
        append(off_l3, far);
        EXPECT_EQ(sorted_set(far), sorted_set(wanted_far)) << run["id"];
        EXPECT_EQ(sorted_set(off_l3), sorted_set(wanted_off_l3)) << run["id"];
    }
    EXPECT_GT(runs, 30);
}

}  // namespace
}  // namespace stepcheck::test
