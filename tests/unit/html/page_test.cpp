#include "report/html/page.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "explain/pages.h"
#include "report/html/markup.h"
#include "report/html/sketch.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int frontier_nodes = 9408;

std::string page_of(const Run& run, const Assessment& assessment) {
    Output out;
    write_html(out, {run, assessment, true});
    return out.text();
}

std::string page_of(const Snapshot& snapshot) {
    const auto run = derive_run(snapshot);
    return page_of(run, judge(run));
}

int occurrences(const std::string& text, const std::string& part) {
    return static_cast<int>((text.size() - replace_all(text, part, "").size()) / part.size());
}

Snapshot crossed_step() {
    Snapshot snapshot = healthy_step();
    set_variable(snapshot, 0, "ROCR_VISIBLE_DEVICES", "1");
    set_variable(snapshot, 7, "ROCR_VISIBLE_DEVICES", "4");
    return snapshot;
}

/// A job whose hosts take the kinds of `kinds` in turn, so that no host list folds.
Snapshot large_job(const std::vector<Snapshot>& kinds) {
    Snapshot run = job_of(kinds);
    const std::vector<Host> patterns = std::exchange(run.hosts, {});
    for (int i = 0; i < frontier_nodes; ++i) {
        Host& host = run.hosts.emplace_back(patterns[i % patterns.size()]);
        host.name = strfmt("frontier{:05}", i);
        std::iota(host.ranks.begin(), host.ranks.end(), i * count_of(host.ranks));
    }
    run.step.nodes = frontier_nodes;
    run.step.size = frontier_nodes * 8;
    run.step.host_list.clear();
    return run;
}

TEST(Markup, EscapesTextAndAttributes) {
    EXPECT_EQ(element("p", {{"title", "\"><b"}, {"class", ""}}, "a<b & \x1b\xff\nc").html(),
              "<p title=\"&quot;&gt;&lt;b\">a&lt;b &amp; \\x1b\\xff\nc</p>");
}

TEST(Page, KeepsEveryForeignTextAsText) {
    const std::string tag = "\"></title><x>";
    Snapshot snapshot = crossed_step();
    snapshot.hosts[0].name = snapshot.step.id = snapshot.step.planned_launch = tag;
    snapshot.site.title = snapshot.site.helpdesk = tag;
    Hardware& hardware = snapshot.hardware[0];
    hardware.cpu_model = hardware.gpus[0].model = hardware.gpus[0].gfx = tag;
    hardware.nics[0].name = "<x>";
    set_variable(snapshot, 3, "HIP_VISIBLE_DEVICES", tag);
    const auto run = derive_run(snapshot);
    Assessment assessment = judge(run);
    assessment.findings.push_back(
        {.summary = tag, .evidence = {tag}, .ranks = {1}, .hosts = {tag}, .fix = tag, .id = tag});
    assessment.not_checked.push_back({tag, tag});

    const std::string page = page_of(run, assessment);
    EXPECT_THAT(page, Not(HasSubstr("<x>")));
    EXPECT_GT(occurrences(page, "&lt;x&gt;"), 20);
}

TEST(Page, StaysSmallForAWholeMachine) {
    const std::string small = page_of(job_of({crossed_step(), healthy_step()}));
    const std::string large = page_of(large_job({crossed_step(), healthy_step()}));
    EXPECT_THAT(large,
                AllOf(HasSubstr("4704 alike"), HasSubstr("likewise on 4703 more nodes"), HasSubstr("9408 ranks on")));
    EXPECT_LT(large.size(), small.size() * 6 / 5);
}

TEST(Page, DrawsARareKindThatHasAFindingBeforeCommonOnes) {
    std::vector<Snapshot> kinds(40, healthy_step());
    for (int i = 0; i < count_of(kinds); ++i) kinds[i].layouts[0].ranks[0].variables["OMP_PLACES"] = std::to_string(i);
    kinds.back() = crossed_step();
    const std::string page = page_of(large_job(kinds));
    EXPECT_EQ(occurrences(page, "<svg class=\"node\""), 8);
    EXPECT_THAT(page, AllOf(HasSubstr("-rank-312\">rank 312</a>"), HasSubstr("of 32 more kinds")));
    EXPECT_LT(page.size(), 300'000);
}

TEST(Page, LinksAFindingThatNamesNoHostToItsRanks) {
    const Snapshot snapshot = job_of({healthy_step(), healthy_step()});
    Assessment assessment;
    assessment.findings.push_back({.ranks = {11}, .id = "of-the-job"});
    EXPECT_THAT(page_of(derive_run(snapshot), assessment), HasSubstr("<a href=\"#kind-1-rank-3\">rank 11</a>"));
}

TEST(Page, HasTablesButNoDrawingWhereTheNodeIsUnknown) {
    Snapshot snapshot = healthy_step();
    snapshot.hardware[0] = {};
    EXPECT_THAT(page_of(snapshot), AllOf(HasSubstr("cores unknown"), HasSubstr("RANK"), Not(HasSubstr("<svg"))));
}

TEST(Sketch, JoinsTheRanksOfACrowdedL3GroupByTheirGpu) {
    std::vector<RankSpec> ranks;
    for (int core = 1; core < 8; ++core) ranks.push_back({std::to_string(core), {core == 7 ? 0 : 4}});
    const Snapshot snapshot = step_on(site_node("lumi"), ranks);
    const auto run = derive_run(snapshot);
    const Sketch sketch = sketch_node(run, run.classes[0], judge(run), "kind");
    const std::vector<const Chip*> chips = chips_of(sketch);
    ASSERT_EQ(chips.size(), 2);
    EXPECT_EQ(chips[0]->positions, numbers_below(6));
    EXPECT_EQ(chips[0]->reach, Distance::nearest);
    EXPECT_EQ(chips[1]->reach, Distance::far);
}

TEST(Sketch, TellsCoresOutsideTheJobFromReservedOnes) {
    Snapshot snapshot = step_on(site_node("lumi"), {{"1-7", {4}}});
    snapshot.site = {};
    snapshot.layouts[0].allocation = {
        .cpuset = cpus("1-7,65-71"), .job_cpus{}, .job_cpu_count{}, .step_cpu_count{}, .gpu_count{}};
    const auto run = derive_run(snapshot);
    const Sketch sketch = sketch_node(run, run.classes[0], judge(run), "kind");
    EXPECT_EQ(to_string(sketch.foreign), "0,8-64,72-127");
    EXPECT_TRUE(sketch.reserved.empty());
}

TEST(Sketch, KeepsAGpuOfUnknownPlaceOutOfTheDomains) {
    Snapshot snapshot = healthy_step();
    snapshot.hardware[0].gpus[4].nearest_cpus = {};
    const auto run = derive_run(snapshot);
    const Sketch sketch = sketch_node(run, run.classes[0], judge(run), "kind");
    EXPECT_EQ(sketch.bands.back().title, "Unplaced");
    EXPECT_EQ(sketch.bands.back().gcds, std::vector{4});
    EXPECT_EQ(chips_of(sketch)[0]->reach, Distance::unbound);
}

}  // namespace
}  // namespace stepcheck::test
