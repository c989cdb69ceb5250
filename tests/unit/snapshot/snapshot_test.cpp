#include <random>

#include "base/json_codec.h"
#include "base/text.h"
#include "os/files.h"
#include "report/report.h"
#include "snapshot/fold.h"
#include "snapshot/saving.h"
#include "snapshot/snapshot_file.h"
#include "snapshot/wire.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"
#include "support/simulation.h"

namespace stepcheck::test {
namespace {

Snapshot mixed_job() {
    Snapshot odd = healthy_step();
    set_variable(odd, 2, "HIP_VISIBLE_DEVICES", "5");
    odd.layouts[0].ranks[1].team = unknown("it crashed");
    return job_of({healthy_step(), odd, healthy_step()});
}

std::string snapshot_refusal(const std::string& text) {
    return refusal([&] { parse_snapshot(text, "ticket.json"); });
}

std::string changed(const std::string& pointer, const Json& value) {
    Json document = Json::parse(snapshot_text(mixed_job()));
    document[Json::json_pointer(pointer)] = value;
    return document.dump();
}

TEST(Snapshot, SurvivesAFileAndTheWire) {
    const Snapshot run = mixed_job();
    EXPECT_TRUE(parse_snapshot(snapshot_text(run), "") == run);
    EXPECT_TRUE(unpack_snapshot(pack_snapshot(run)) == run);
    const Snapshot large = job_of(std::vector<Snapshot>(201, healthy_step()));
    EXPECT_TRUE(parse_snapshot(snapshot_text(large), "") == large);
}

TEST(Snapshot, IsTheSameAsWindowsSavesIt) {
    const std::string text =
        "\xef\xbb\xbf" + replace_all(Json::parse(snapshot_text(mixed_job())).dump(4), "\n", "\r\n\t");
    EXPECT_TRUE(parse_snapshot(text, "") == mixed_job());
}

TEST(Snapshot, IsRefusedWithItsNameAndTheCause) {
    const std::string text = snapshot_text(mixed_job());
    EXPECT_EQ(snapshot_refusal(""), "ticket.json: the file is empty");
    EXPECT_EQ(snapshot_refusal(text.substr(0, text.size() / 2)), "ticket.json: the file is cut short");
    EXPECT_THAT(snapshot_refusal("Step 4711.0: 8 ranks"), HasSubstr("not a stepcheck snapshot"));
    EXPECT_THAT(snapshot_refusal(R"({"format": 1, "findings": []})"), HasSubstr("made by --save"));
    EXPECT_THAT(snapshot_refusal(changed("/stepcheck_snapshot", snapshot_format + 1)), HasSubstr("use a newer one"));
    EXPECT_THAT(snapshot_refusal(changed("/hosts/1/name", 5)), HasSubstr("/hosts/1/name: expected text"));
    EXPECT_THAT(snapshot_refusal(changed("/hosts/1/layout", 7)), HasSubstr("a host's layout is 7"));
    EXPECT_THAT(snapshot_refusal(changed("/step/size", 1LL << 40)), HasSubstr("/step/size"));
    EXPECT_THAT(snapshot_refusal(std::string(1'000'000, '[')), HasSubstr("levels of nesting"));
}

/// Changes one value at a time to something that no run writes. Each result is refused, or can be shown in full.
void expect_refused_or_reported(const Json& original) {
    const Json leaves = original.flatten();
    std::vector<std::string> pointers;
    for (const auto& leaf : leaves.items()) pointers.push_back(leaf.key());
    const std::vector<Json> values{
        -1, 0, 1, 7, 2'147'483'647, "", "0-8191", "\033[2J", Json::array(), Json::object(), {{"unknown", "x"}}};
    std::mt19937 random(1);
    int reported = 0;
    for (int trial = 0; trial < 400; ++trial) {
        Json document = original;
        Json::json_pointer pointer(pointers[random() % pointers.size()]);
        while (random() % 3 == 0 && !pointer.parent_pointer().empty()) pointer = pointer.parent_pointer();
        document[pointer] = values[random() % values.size()];
        Snapshot snapshot;
        if (!refusal([&] { snapshot = parse_snapshot(document.dump(), ""); }).empty()) continue;
        const auto run = derive_run(snapshot);
        const Assessment assessment = judge(run);
        Output out;
        for (const auto write : {write_table, write_json}) write(out, {run, assessment, true});
        EXPECT_THAT(out.text(), Not(HasSubstr("\033"))) << pointer;
        ++reported;
    }
    EXPECT_GT(reported, 50);
}

TEST(Snapshot, WithAnyValueChangedIsRefusedOrReported) {
    for (const std::string name : {"snapshot.json", "doctor/snapshot.json", "doctor-compute/snapshot.json"}) {
        const std::string text = read_file(source_path("tests/cases/format-1/" + name)).value();
        expect_refused_or_reported(Json::parse(text));
        expect_refused_or_reported(Json::parse(snapshot_text(parse_snapshot(text, name))));
    }
}

TEST(Folding, DoesNotDependOnOrderOrGrouping) {
    std::vector<Snapshot> nodes;
    for (int i = 0; i < 12; ++i) make_unique_node(i % 3, nodes.emplace_back(as_node_of(healthy_step(), i, 12)));
    const Snapshot expected = job_of(nodes);
    ASSERT_EQ(expected.layouts.size(), 3U);
    std::mt19937 random(1);
    for (int trial = 0; trial < 20; ++trial) {
        std::vector<Snapshot> parts = nodes;
        while (parts.size() > 1) {
            std::shuffle(parts.begin(), parts.end(), random);
            Folder folder;
            folder.add(parts.back());
            parts.pop_back();
            folder.add(parts.back());
            parts.back() = std::move(folder).finish();
        }
        EXPECT_TRUE(parts.front() == expected);
    }
}

TEST(Folding, PutsTogetherRanksThatCouldNotMeetAndDropsRepeats) {
    const Snapshot whole = healthy_step();
    Folder folder;
    for (const int rank : {3, 0, 7, 1, 2, 6, 5, 4, 3}) {
        Snapshot part = whole;
        part.layouts[0].ranks = {whole.layouts[0].ranks[rank]};
        part.hosts[0].ranks = {rank};
        folder.add(part);
    }
    EXPECT_TRUE(std::move(folder).finish() == whole);
}

TEST(SavedDirectory, IsTheWholeJobAndShowsItsGaps) {
    const ScratchDirectory scratch;
    for (const int index : {0, 2}) {
        Snapshot node = as_node_of(healthy_step(), index, 3);
        node.step.whole_job = false;
        save_text(snapshot_text(node), scratch.path() + "/nodes", node.hosts[0].name, true);
    }
    EXPECT_THAT(finding(load_snapshot(scratch.path() + "/nodes"), "rank-silent").hosts, ElementsAre("nid000001"));
    EXPECT_THAT(alarms(load_snapshot(scratch.path() + "/nodes/nid000002.json")), IsEmpty());
}

TEST(SavedDirectory, KeepsApartRunsWhoseRanksWouldFitTogether) {
    const ScratchDirectory scratch;
    for (const int index : {0, 1}) {
        Snapshot node = as_node_of(healthy_step(), index, 2);
        node.step.whole_job = false;
        node.step.run = std::to_string(index);
        save_text(snapshot_text(node), scratch.path(), "node", true);
    }
    EXPECT_EQ(load_snapshots({scratch.path(), scratch.path() + "/node.json"}).size(), 2U);
}

}  // namespace
}  // namespace stepcheck::test
