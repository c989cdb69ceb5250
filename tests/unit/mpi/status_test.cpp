#include "derive/gpu_aware.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

using Values = std::map<std::string, std::string>;

const std::string cray_description = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)";

Snapshot step_with_mpi(const std::string& description, const Values& readings = {}) {
    Snapshot snapshot = healthy_step();
    snapshot.software[0].mpi->chosen_by = MpiSource::launcher;
    snapshot.software[0].mpi->library = "/sw/lib/libmpi.so";
    for (Rank& rank : snapshot.layouts[0].ranks) {
        rank.mpi.library = MpiLibrary{description, "/sw/lib/libmpi.so"};
        rank.mpi.readings = readings;
    }
    return snapshot;
}

MpiSetup& setup_of(Snapshot& snapshot) { return *snapshot.software[0].mpi; }

GpuSupport support_of(const Snapshot& snapshot) { return gpu_support(derive_run(snapshot)); }

/// A program for ROCm 6 on Cray MPICH, with GPU support requested and no GTL.
Snapshot cray_program_step() {
    Snapshot snapshot = step_with_mpi(cray_description);
    snapshot.software[0].app.emplace().path = "./app";
    setup_of(snapshot).chosen_by = MpiSource::program;
    setup_of(snapshot).hip_major = HipAbi{6};
    snapshot.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", "1");
    return snapshot;
}

TEST(MpiIdentity, ComesFromTheFirstLineOfEachLibrary) {
    const Values titles{{cray_description, "Cray MPICH 8.1.28"},
                        {"MPICH Version:\t4.0.2", "MPICH 4.0.2"},
                        {"MVAPICH2 Version      :\t2.3.7", "MVAPICH 2.3.7"},
                        {"MVAPICH Version:        3.0", "MVAPICH 3.0"},
                        {"Intel(R) MPI Library 2021.11 for Linux* OS", "Intel MPI 2021.11"},
                        {"Open MPI v5.0.3, package: Open MPI a@b Distribution, ident: 5.0.3", "Open MPI 5.0.3"},
                        {"Other MPI", "Other MPI"}};
    for (const auto& [description, title] : titles) EXPECT_EQ(identify_mpi(description).title(), title);
}

TEST(MpichStatus, NeedsTheRuntimeOfThisVendorAndNoSwitchOff) {
    Snapshot snapshot = step_with_mpi("MPICH Version:\t4.2.0");
    setup_of(snapshot).gpu_libraries = {"libcudart.so.12"};
    EXPECT_EQ(support_of(snapshot).status, GpuAware::no);
    setup_of(snapshot).gpu_libraries = {"libamdhip64.so.6"};
    EXPECT_EQ(support_of(snapshot).status, GpuAware::enabled);
    snapshot.software[0].variables->set("MPIR_CVAR_ENABLE_GPU", "0");
    EXPECT_EQ(support_of(snapshot).status, GpuAware::off);
    EXPECT_THAT(alarms(snapshot), IsEmpty());
}

TEST(MpichStatus, BelievesTheQuerysNoOnlyFromARankWithAGpu) {
    Snapshot snapshot = step_with_mpi("MPICH Version:\t4.2.0", {{"MPIX_GPU_query_support(HIP)", "0"}});
    setup_of(snapshot).gpu_libraries = {"libamdhip64.so.6"};
    EXPECT_EQ(support_of(snapshot).status, GpuAware::unknown);
    for (Rank& rank : snapshot.layouts[0].ranks) rank.devices->clear();
    EXPECT_EQ(support_of(snapshot).confirmed.answer, std::nullopt);
}

TEST(OpenMpiStatus, OfRelease4GoesByUcx) {
    Snapshot snapshot = step_with_mpi("Open MPI v4.1.6", {{"pml", "ucx"}});
    setup_of(snapshot).ucx = "/sw/ucx/lib";
    EXPECT_EQ(support_of(snapshot).status, GpuAware::no);
    setup_of(snapshot).ucx_modules = {"rocm"};
    EXPECT_EQ(support_of(snapshot).status, GpuAware::enabled);
    for (const auto& [list, status] : {std::pair("rc,sm", GpuAware::off),
                                       {"rc,rocm_copy", GpuAware::enabled},
                                       {"^rocm", GpuAware::off},
                                       {"^tcp", GpuAware::enabled}}) {
        snapshot.software[0].variables->set("UCX_TLS", list);
        EXPECT_EQ(support_of(snapshot).status, status) << list;
    }
    for (Rank& rank : snapshot.layouts[0].ranks) rank.mpi.readings["pml"] = "ob1";
    EXPECT_THAT(shell_text(support_of(snapshot).fix), HasSubstr("export OMPI_MCA_pml=ucx"));
}

TEST(OpenMpiStatus, OfRelease5DoesNotTrustItsQueryOverAUcxWithoutRocm) {
    Snapshot snapshot = step_with_mpi(
        "Open MPI v5.0.3", {{"pml", "ucx"}, {"opal_built_with_rocm_support", "1"}, {"MPIX_Query_rocm_support", "1"}});
    setup_of(snapshot).ucx = "/usr/lib";
    EXPECT_EQ(support_of(snapshot).status, GpuAware::off);
    EXPECT_EQ(shell_text(support_of(snapshot).fix), "export OMPI_MCA_pml=ob1");
    setup_of(snapshot).ucx_modules = {"rocm"};
    EXPECT_EQ(support_of(snapshot).status, GpuAware::enabled);
}

TEST(IntelStatus, IsNoOnAmdAndAFindingOnceAskedFor) {
    Snapshot snapshot = step_with_mpi("Intel(R) MPI Library 2021.11 for Linux* OS");
    EXPECT_EQ(support_of(snapshot).status, GpuAware::no);
    EXPECT_THAT(alarms(snapshot), IsEmpty());
    snapshot.software[0].variables->set("I_MPI_OFFLOAD", "1");
    EXPECT_THAT(alarms(snapshot), ElementsAre("gpu-aware-unavailable"));
}

TEST(CrayStatus, IsNotTakenFromAWorkerForAnotherMpich) {
    Snapshot snapshot = step_with_mpi("MPICH Version:\t4.0.2");
    setup_of(snapshot).chosen_by = MpiSource::module;
    snapshot.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", "1");
    Module& module = snapshot.software[0].modules->emplace_back();
    module.name = "cray-mpich";
    module.version = "8.1.31";
    EXPECT_EQ(support_of(snapshot).mpi->title(), "Cray MPICH 8.1.31");
    EXPECT_EQ(support_of(snapshot).status, GpuAware::unknown);
    EXPECT_THAT(alarms(snapshot), IsEmpty());
}

TEST(GtlNotLinked, OffersAPreloadOnlyOfAGtlThatFits) {
    Snapshot snapshot = cray_program_step();
    setup_of(snapshot).spare_gtl = Gtl{"/opt/cray/my gtl.so", HipAbi{6}, true};
    EXPECT_THAT(finding(snapshot, "gtl-not-linked").fix, HasSubstr("export LD_PRELOAD='/opt/cray/my gtl.so'"));
    setup_of(snapshot).spare_gtl->hip_major = HipAbi{5};
    setup_of(snapshot).releases = {{"8.1.27", HipAbi{5}}, {"8.1.29", HipAbi{6}}, {"8.1.31", HipAbi{6}}};
    EXPECT_THAT(finding(snapshot, "gtl-not-linked").fix, HasSubstr("cray-mpich/8.1.31  # then link"));
    EXPECT_THAT(alarms(snapshot), ElementsAre("gtl-not-linked"));
}

TEST(GtlRocmMismatch, IsAnErrorWhereTheProgramFailsAndElseAWarning) {
    Snapshot snapshot = cray_program_step();
    setup_of(snapshot).gtl = Gtl{"/opt/cray/libmpi_gtl_hsa.so.0", HipAbi{6}, true};
    EXPECT_THAT(alarms(snapshot), IsEmpty());
    setup_of(snapshot).gtl->hip_major = HipAbi{5};
    EXPECT_EQ(finding(snapshot, "gtl-rocm-mismatch").severity, Severity::error);
    snapshot.software[0].variables->clear();
    EXPECT_EQ(finding(snapshot, "gtl-rocm-mismatch").severity, Severity::warning);
    EXPECT_THAT(alarms(snapshot), ElementsAre("gpu-aware-off", "gtl-rocm-mismatch"));
}

TEST(GpuAwareOff, TakesZeroAsAChoice) {
    Snapshot snapshot = cray_program_step();
    setup_of(snapshot).gtl = Gtl{"/opt/cray/libmpi_gtl_hsa.so.0", HipAbi{6}, true};
    snapshot.software[0].variables->clear();
    EXPECT_THAT(alarms(snapshot), ElementsAre("gpu-aware-off"));
    snapshot.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", "0");
    EXPECT_THAT(alarms(snapshot), IsEmpty());
}

TEST(GpuAwareOff, LeavesAProgramAloneWhoseOnlyHipIsTheGtls) {
    Snapshot snapshot = cray_program_step();
    setup_of(snapshot).gtl = Gtl{"/opt/cray/libmpi_gtl_hsa.so.0", HipAbi{6}, true};
    snapshot.software[0].variables->clear();
    snapshot.software[0].app->linkage = Linkage{};
    std::vector<Library>& libraries = snapshot.software[0].app->linkage->libraries;
    for (const auto& [name, needs] : {std::pair("app", "libmpi_gtl_hsa.so.0"),
                                      {"libmpi_gtl_hsa.so.0", "libamdhip64.so.6"},
                                      {"libamdhip64.so.6", "libhsa-runtime64.so.1"}}) {
        Library& library = libraries.emplace_back();
        library.name = library.path = name;
        library.needed = {needs};
    }
    EXPECT_THAT(alarms(snapshot), IsEmpty());
    libraries.front().needed.emplace_back("libamdhip64.so.6");
    EXPECT_THAT(alarms(snapshot), ElementsAre("gpu-aware-off"));
}

TEST(LauncherMismatch, IsNotBlamedForEveryAbortThatNamesPmix) {
    Snapshot snapshot = step_with_mpi("Open MPI v4.1.6");
    for (Rank& rank : snapshot.layouts[0].ranks) {
        rank.mpi.world_size = unknown("it failed");
        rank.failures = {
            {WorkerKind::mpi, "exited with status 1", false, "PMIX ERROR: NO-PERMISSIONS in file dstore_base.c"}};
    }
    setup_of(snapshot).pmi = Pmi::pmix;
    EXPECT_THAT(alarms(snapshot), ElementsAre("probe-failed"));
    setup_of(snapshot).pmi = Pmi::pmi2;
    EXPECT_THAT(alarms(snapshot), ElementsAre("launcher-mismatch"));
}

TEST(ChangedAffinity, NamesMvapichsSwitch) {
    Snapshot snapshot = step_with_mpi("MVAPICH2 Version      :\t2.3.7");
    snapshot.layouts[0].ranks[3].mpi.cpus_after_init = cpus("3");
    EXPECT_EQ(finding(snapshot, "mpi-changed-affinity").fix, "export MV2_ENABLE_AFFINITY=0");
}

}  // namespace
}  // namespace stepcheck::test
