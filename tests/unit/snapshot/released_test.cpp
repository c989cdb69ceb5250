// Snapshots that release 0.1.0 saved, each beside the JSON report that it gave for them.

#include "base/json_codec.h"
#include "os/files.h"
#include "report/report.h"
#include "snapshot/snapshot_file.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

class Released : public ::testing::TestWithParam<std::string> {
protected:
    static std::string path_of(const std::string& name) {
        return source_path("tests/cases/format-1/" + GetParam() + "/" + name);
    }
    static Snapshot saved() { return load_snapshot(path_of(GetParam() == "directory" ? "snapshot" : "snapshot.json")); }

    static Json report_of(const Snapshot& snapshot) {
        const auto run = derive_run(snapshot);
        Output out;
        write_json(out, {run, judge(run)});
        return Json::parse(out.text());
    }
};

TEST_P(Released, GivesEveryMemberOfItsReportAgain) {
    Json then = Json::parse(read_file(path_of("report.json")).value());
    const Json now = report_of(saved());
    ASSERT_EQ(now["findings"].size(), then["findings"].size());
    // Checks are added, and their words change.
    then.erase("passed");
    then.erase("not_checked");
    for (Json& finding : then["findings"]) {
        for (const char* const words : {"summary", "evidence", "fix"}) finding.erase(words);
    }
    const Json kept = now.flatten();
    const Json shown = then.flatten();
    for (const auto& leaf : shown.items()) EXPECT_EQ(kept.value(leaf.key(), Json("gone")), leaf.value()) << leaf.key();
}

TEST_P(Released, IsTheSameOnceSavedAgain) { EXPECT_TRUE(parse_snapshot(snapshot_text(saved()), "") == saved()); }

INSTANTIATE_TEST_SUITE_P(Format1, Released, ::testing::Values("map", "doctor", "doctor-compute", "mpi", "directory"));

}  // namespace
}  // namespace stepcheck::test
