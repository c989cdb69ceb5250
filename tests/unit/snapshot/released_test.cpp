// Snapshots that release 0.1.0 saved, each beside the JSON report that it gave for them.

#include "base/json_codec.h"
#include "derive/software.h"
#include "os/files.h"
#include "report/report.h"
#include "snapshot/snapshot_file.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

Json report_of(const Snapshot& snapshot) {
    const auto run = derive_run(snapshot);
    Output out;
    write_json(out, {run, judge(run)});
    return Json::parse(out.text());
}

Json document_at(const std::string& name) {
    return Json::parse(read_file(source_path("tests/cases/format-1/" + name)).value());
}

void expect_all_kept(const Json& then, const Json& now) {
    const Json kept = now.flatten();
    const Json shown = then.flatten();
    for (const auto& leaf : shown.items()) EXPECT_EQ(kept.value(leaf.key(), Json("gone")), leaf.value()) << leaf.key();
}

TEST(Format1, OpensWhole) {
    for (const std::string name : {"", "map/", "doctor/", "doctor-compute/", "mpi/"}) {
        Json saved = document_at(name + "snapshot.json");
        const Snapshot snapshot = parse_snapshot(saved.dump(), "");
        Json kept = Json::parse(snapshot_text(snapshot));
        // The report has these two as format 1 had them.
        const Json report = report_of(snapshot);
        for (const char* const key : {"command", "software"}) kept[key] = report[key];
        for (const char* const key : {"stepcheck_snapshot", "written_by"}) saved.erase(key);
        expect_all_kept(saved, kept);
    }
    EXPECT_THAT(alarms(parse_snapshot(document_at("snapshot.json").dump(), "")), ElementsAre("gpu-far-from-cores"));
}

TEST(Format1, HadRocmsMajorVersionForHipsNumber) {
    Json saved = document_at("snapshot.json");
    saved["software"][0]["mpi"].update({{"hip_major", 10}, {"fitting_release", "9.1.0"}});
    const MpiSetup mpi = parse_snapshot(saved.dump(), "").software[0].mpi.value();
    EXPECT_EQ(mpi.hip_major, HipAbi{7});
    EXPECT_EQ(fitting_cray_mpich(mpi), "9.1.0");
}

TEST(Format1, WhoseSoftwareWasNotProbedPassesNoCheckOfIt) {
    Json saved = document_at("doctor/snapshot.json");
    saved["software"][0] = {{"is_probed", false}};
    const Assessment assessment = judged(parse_snapshot(saved.dump(), ""));
    for (const std::string id : {"locale-invalid", "xnack-off", "slurm-variables-leftover", "gtl-not-linked"})
        EXPECT_NE(find_by(assessment.not_checked, &Skipped::id, id), nullptr) << id;
}

TEST(Format1, WithADamagedSoftwareSectionIsRefused) {
    for (const char* const key : {"is_probed", "shell"}) {
        Json saved = document_at("doctor/snapshot.json");
        saved["software"][0][key] = 7;
        EXPECT_THROW(parse_snapshot(saved.dump(), ""), InputError) << key;
    }
}

class Released : public ::testing::TestWithParam<std::string> {
protected:
    static std::string path_of(const std::string& name) {
        return source_path("tests/cases/format-1/" + GetParam() + "/" + name);
    }
    static Snapshot saved() { return load_snapshot(path_of(GetParam() == "directory" ? "snapshot" : "snapshot.json")); }
};

TEST_P(Released, GivesEveryMemberOfItsReportAgain) {
    Json then = document_at(GetParam() + "/report.json");
    Json now = report_of(saved());
    Json& findings = now["findings"];
    findings.erase(
        std::remove_if(findings.begin(), findings.end(), [](const Json& one) { return one["id"] == "gpu-unused"; }),
        findings.end());
    ASSERT_EQ(findings.size(), then["findings"].size());
    // Checks are added, and their words change.
    then.erase("passed");
    then.erase("not_checked");
    for (Json& finding : then["findings"]) {
        for (const char* const words : {"summary", "evidence", "fix"}) finding.erase(words);
    }
    expect_all_kept(then, now);
}

TEST_P(Released, IsTheSameOnceSavedAgain) { EXPECT_TRUE(parse_snapshot(snapshot_text(saved()), "") == saved()); }

INSTANTIATE_TEST_SUITE_P(Format1, Released, ::testing::Values("map", "doctor", "doctor-compute", "mpi", "directory"));

}  // namespace
}  // namespace stepcheck::test
