// Snapshots of `stepcheck mpi` with two ranks on a real NVIDIA H100.

#include "derive/gpu_aware.h"
#include "os/files.h"
#include "snapshot/snapshot_file.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

Snapshot h100(const std::string& name) {
    return parse_snapshot(read_file(source_path("tests/cases/h100-" + name + "/snapshot.json")).value(), "");
}

GpuAware status_of(const Snapshot& snapshot) { return gpu_support(derive_run(snapshot)).status; }

TEST(H100, GivesTheRecordedReports) {
    for (const std::string name : {"openmpi4-no", "openmpi5-off", "openmpi5-verified"}) {
        const std::string table = table_of(h100(name));
        // The tally changes whenever a check is added.
        EXPECT_EQ(table.substr(0, table.rfind('\n', table.size() - 2) + 1),
                  read_file(source_path("tests/cases/h100-" + name + "/report.txt")).value());
    }
}

TEST(H100, HasEachOutcomeToldApart) {
    EXPECT_EQ(status_of(h100("openmpi4-no")), GpuAware::no);
    EXPECT_THAT(alarms(h100("openmpi4-no")), ElementsAre("gpu-aware-unavailable"));
    EXPECT_EQ(status_of(h100("openmpi5-off")), GpuAware::off);
    EXPECT_THAT(alarms(h100("openmpi5-off")), ElementsAre("gpu-aware-off"));
    EXPECT_EQ(finding(h100("openmpi5-off"), "gpu-aware-off").fix, "export OMPI_MCA_opal_cuda_support=true");
    EXPECT_EQ(status_of(h100("openmpi5-verified")), GpuAware::verified);
    EXPECT_THAT(alarms(h100("openmpi5-verified")), IsEmpty());
}

TEST(H100, IsOnlyAStatusInAMap) {
    for (const std::string name : {"openmpi4-no", "openmpi5-off"}) {
        Snapshot snapshot = h100(name);
        snapshot.tests_transfers = false;
        snapshot.transfers.clear();
        EXPECT_THAT(alarms(snapshot), IsEmpty()) << name;
    }
}

TEST(H100, IsNotVerifiedWithAPartOfTheTestMissing) {
    Snapshot snapshot = h100("openmpi5-verified");
    std::erase_if(snapshot.transfers, [](const Transfer& transfer) { return transfer.stage == Stage::collective; });
    EXPECT_EQ(status_of(snapshot), GpuAware::enabled);

    snapshot = h100("openmpi5-verified");
    ++snapshot.step.size;
    EXPECT_EQ(status_of(snapshot), GpuAware::enabled);
}

TEST(H100, IsVerifiedAgainstTheSignalsOnlyIfTheCpuCannotReadTheMemory) {
    Snapshot snapshot = h100("openmpi4-no");
    snapshot.transfers = h100("openmpi5-verified").transfers;
    EXPECT_EQ(status_of(snapshot), GpuAware::verified);
    EXPECT_THAT(alarms(snapshot), IsEmpty());

    for (Transfer& transfer : snapshot.transfers) transfer.cpu_reads_device = true;
    EXPECT_EQ(status_of(snapshot), GpuAware::no);
    EXPECT_EQ(finding(snapshot, "gpu-aware-unavailable").severity, Severity::warning);
}

TEST(H100, WithHostileTransfersIsRefusedOrReported) {
    Snapshot snapshot = h100("openmpi5-verified");
    snapshot.transfers.front().from = 999;
    EXPECT_THAT(table_of(parse_snapshot(snapshot_text(snapshot), "")), HasSubstr("same GPU"));
    snapshot.transfers.front().to_gpu.bus = 7;
    EXPECT_THAT(table_of(parse_snapshot(snapshot_text(snapshot), "")), HasSubstr("in a node"));
    snapshot.transfers.front().from = -1;
    EXPECT_THAT(refusal([&] { parse_snapshot(snapshot_text(snapshot), ""); }), HasSubstr("a transfer's rank is -1"));
}

}  // namespace
}  // namespace stepcheck::test
