#include "os/files.h"
#include "support/files.h"
#include "unit/explain/log_text.h"

namespace stepcheck::test {
namespace {

using ::testing::Contains;

struct ReportedCase {
    const char* name;
    const char* message;
    const char* id;
    const char* in_fix;
};

// Error strings from public tickets and issue trackers, with other versions and paths where they have any.
const std::vector<ReportedCase> reported_cases = {
    {"CONT-01", "libc.so.6: version `GLIBC_2.38' not found (required by /.singularity.d/libs/libelf.so.1)",
     "symbol-version-missing", "without --rocm"},
    {"CONT-02", "rocBLAS error: Cannot read /.singularity.d/libs/rocblas/library/TensileLibrary.dat: Illegal seek",
     "rocblas-kernels-missing", "without --rocm"},
    {"CONT-03", "while mounting /pfs: destination /pfs doesn't exist in container", "container-bind-missing",
     "unset SINGULARITY_BIND"},
    {"CPU-01", "CPU binding outside of job step allocation, allocated CPUs are: 0x00FEFEFEFEFEFEFEFE.",
     "cpu-bind-outside-step", "map_cpu:49,57"},
    {"CPU-02", "CPU binding outside of job step allocation, allocated CPUs are: 0x0000F0.", "cpu-bind-outside-step",
     "--exclusive"},
    {"CPU-08", "MPICH ERROR: Unable to use a NIC_POLICY of 'NUMA'.", "nic-policy-aborts", "MPICH_OFI_NIC_POLICY"},
    {"CPU-10", "More processors requested than permitted", "step-too-large", "--hint=multithread"},
    {"DRV-01", "ERROR:root:Driver not initialized (amdgpu not found in modules)", "gpu-driver-absent", "srun"},
    {"DRV-04", "NCCL WARN Missing \"iommu=pt\" from kernel command line", "iommu-not-passthrough", "iommu=pt"},
    {"GFX-01", "hipErrorNoBinaryForGpu: Unable to find code object for all current devices!", "gfx-target-missing",
     "--offload-arch"},
    {"GFX-03", "Kokkos::HIP::initialize WARNING: Could not determine that xnack is enabled.", "xnack-off",
     "HSA_XNACK=1"},
    {"GFX-05", "launch: invalid device function", "gfx-target-missing", "--offload-arch"},
    {"IPC-01", "hsa_amd_ipc_memory_attach (in gtlt_hsa_ops.c at line 9)", "gpu-ipc-blocked", "allow-task-sharing"},
    {"IPC-04", "Failed to create memory for IPC, failed with hsa_status: 4096", "ipc-export-failed",
     "HSA_ENABLE_IPC_MODE_LEGACY=0"},
    {"LIM-02", "terminate called after throwing an instance of 'mscclpp::CudaError'", "mscclpp-failed",
     "max_map_count"},
    {"LOC-01", "perl: warning: Setting locale failed.", "locale-invalid", "LC_ALL"},
    {"MOD-03", "Cannot load module \"amd/6.0.3\" because these module(s) are loaded:", "module-conflict",
     "module unload rocm"},
    {"MOD-05", "The following module(s) are unknown:", "module-unknown", "EBU_USER_PREFIX"},
    {"MPI-01", "MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked", "gtl-not-linked",
     "craype-accel"},
    {"MPI-02", "MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked", "gtl-not-linked",
     "LD_PRELOAD"},
    {"MPI-05", "error while loading shared libraries: libamdhip64.so.7: cannot open shared object file",
     "library-missing", "cray-mpich/"},
    {"MPI-06", "Segmentation fault: invalid permissions for mapped object", "mpi-not-gpu-aware", "ucx_info"},
    {"MPI-09", "Rank 9 is not confined to a single NUMA node", "nic-policy-aborts", "mpi4py"},
    {"NET-01", "Internal error while accessing SQLite database: disk I/O error", "miopen-cache-shared",
     "MIOPEN_USER_DB_PATH"},
    {"NET-02", "NCCL failure: unhandled system error", nullptr, "NCCL_SOCKET_IFNAME"},
    {"NET-07", "LE resources not recovered during flow control.", "slingshot-match-entries-exhausted",
     "FI_CXI_RX_MATCH_MODE=hybrid"},
    {"NET-08", "cxip_gen_auth_key failed: -38", "slingshot-vni-missing", "single_node_vni"},
    {"NET-09", "kernel.so: cannot stat shared object: Stale file handle", "stale-file-handle", "TRITON_CACHE_DIR"},
    {"ROCM-01", "error while loading shared libraries: libamdhip64.so.4: cannot open shared object file",
     "library-missing", "module load rocm"},
    {"ROCM-02", "Exception: Could not run command: \"rocminfo\"", "rocm-tool-unreachable", "compute node"},
    {"ROCM-07", "libamd_smi.so: undefined symbol: amdsmi_get_gpu_enumeration_info", "rocm-mixed", "ROCM_PATH"},
    {"ROCM-08", "RuntimeError: Found no NVIDIA driver on your system", "torch-not-rocm", "ROCm build"},
    {"ROCM-10", "error: Unknown attribute kind (91) (Producer: 'LLVM20.0.0git' Reader: 'LLVM 19.1.0')",
     "cce-older-than-rocm", "cce/"},
    {"SLURM-01", "Requested node configuration is not available", "node-configuration-unavailable", "SBATCH"},
    {"SLURM-02", "Job violates accounting/QOS policy (job submit limit", "accounting-policy-violated", "--account"},
    {"SLURM-03", "Check SLURM_JOB_ID environment variable. Expired or invalid job 9", "slurm-job-expired", "exit"},
    {"SLURM-05", "step creation temporarily disabled, retrying (Requested nodes are busy)", "step-waiting", "--exact"},
    {"VIS-01", "RuntimeError: No HIP GPUs are available", "gpu-none-visible", "unset HIP_VISIBLE_DEVICES"},
    {"VIS-02", "status hipErrorNoDevice", "gpu-none-visible", "--gpus-per-node"},
    {"VIS-03", "RuntimeError: Please use HIP_VISIBLE_DEVICES instead of ROCR_VISIBLE_DEVICES", "ray-rejects-rocr",
     "unset ROCR_VISIBLE_DEVICES"},
    {"VIS-05", "HIP_VISIBLE_DEVICES contains more devices than ROCR_VISIBLE_DEVICES", "visible-devices-stacked",
     "unset HIP_VISIBLE_DEVICES"},
};

void expect_first_cause(const std::string& log, const ReportedCase& reported) {
    const std::vector<LogFinding> results = diagnose_text(log);
    ASSERT_FALSE(results.empty()) << reported.name;
    if (reported.id != nullptr) {
        EXPECT_EQ(results[0].finding.id, reported.id) << reported.name;
    }
    EXPECT_THAT(results[0].finding.fix, HasSubstr(reported.in_fix)) << reported.name;
}

TEST(Diagnosis, NamesTheCauseAndFixOfEachReportedFailure) {
    for (const ReportedCase& reported : reported_cases) {
        const std::string log = "Starting\n 5: 10:01:02 " + std::string(reported.message) + "\nFinished\n";
        expect_first_cause(log, reported);
        const std::vector<LogFinding> results = diagnose_text(log);
        ASSERT_EQ(results.size(), 1U) << reported.name;
        EXPECT_EQ(results[0].line, 2);
        EXPECT_THAT(results[0].finding.ranks, ElementsAre(5));
    }
}

TEST(Diagnosis, NamesThemInTheSharedLogsToo) {
    const std::optional<std::string> directory = shared_path("cases/logs");
    if (!directory) GTEST_SKIP() << "the shared logs are absent";
    for (const ReportedCase& reported : reported_cases) {
        expect_first_cause(read_input_file(*directory + "/" + reported.name + ".log", mebibyte), reported);
    }
}

TEST(Diagnosis, FindsNothingInAHealthyJob) {
    EXPECT_THAT(
        ids_in(
            "Lmod is automatically replacing \"cce/17.0.1\" with \"gcc-native/13.2\".\n"
            "The following have been reloaded with a version change:\n"
            "+ grep -c 'hipErrorNoDevice' old.log\n"
            "3: ++ echo Stale file handle\n"
            "# Set this to avoid \"Cassini Event Queue overflow detected.\"\n"
            "   41 |     case hipErrorOutOfMemory:\n"
            "n1:10:10 [0] NCCL INFO NET/Plugin: No plugin found (librccl-net.so)\n"
            "n1:10:10 [0] NCCL INFO Using network AWS Libfabric\n"
            "MPICH_GPU_SUPPORT_ENABLED=1 ROCR_VISIBLE_DEVICES=0 hipSuccess\n"
            "hipPointerGetAttributes: Returned hipErrorInvalidDevicePointer\n"
            "Could not load library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file\n"
            "step 10: relative error 1e-9, out of memory pool 0 bytes\n"
            "  41: ./app: error: symbol lookup error: undefined symbol: hipExtOptional (fatal)\n"
            "srun: job 4711 queued and waiting for resources\n"),
        IsEmpty());
}

TEST(Diagnosis, PutsConsequencesUnderTheirCause) {
    const auto results = diagnose_text(
        "srun: error: n1: task 1: Exited with exit code 255\n"
        "perl: warning: Setting locale failed.\n"
        "GTL_DEBUG: [3] hsa_amd_ipc_memory_attach: HSA_STATUS_ERROR_INVALID_ARGUMENT\n"
        "Fatal error in PMPI_Waitall: Invalid count, error stack:\n"
        "*** JOB 1 ON n1 CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***\n");
    ASSERT_EQ(results.size(), 2U);
    EXPECT_EQ(results[0].finding.id, "locale-invalid");
    EXPECT_EQ(results[0].finding.evidence.size(), 1U);
    EXPECT_EQ(results[1].finding.id, "gpu-ipc-blocked");
    EXPECT_THAT(results[1].finding.evidence, ElementsAre(HasSubstr("line 3: GTL"), HasSubstr("led to line 1: srun"),
                                                         HasSubstr("led to line 4"), HasSubstr("led to line 5")));
}

TEST(Diagnosis, KeepsAConsequenceThatNothingExplains) {
    const std::string crash = "srun: error: n1: task 0: Segmentation fault\n";
    EXPECT_THAT(ids_in("perl: warning: Setting locale failed.\n" + crash),
                ElementsAre("locale-invalid", "segmentation-fault"));
    EXPECT_THAT(ids_in(crash + std::string(100, '\n') + gtl_message),
                ElementsAre("segmentation-fault", "gtl-not-linked"));
    EXPECT_THAT(ids_in("srun: error: n1: task 1: Exited with exit code 1\n" + crash),
                ElementsAre("segmentation-fault"));
}

TEST(Diagnosis, FollowsAChainOfCauses) {
    EXPECT_THAT(ids_in("Lmod has detected the following error: The following module(s) are unknown: \"rocm/9\"\n"
                       "./app: error while loading shared libraries: libamdhip64.so.9: cannot open shared object file\n"
                       "srun: error: n1: task 0: Exited with exit code 127\n"),
                ElementsAre("module-unknown"));
}

TEST(Diagnosis, RaisesANoteOnlyWhenTheJobThenHangs) {
    const std::string note = "NCCL WARN Missing \"iommu=pt\" from kernel command line\n";
    EXPECT_EQ(diagnose_text(note).at(0).finding.severity, Severity::note);
    EXPECT_EQ(diagnose_text(note + "CANCELLED AT noon DUE TO TIME LIMIT").at(0).finding.severity, Severity::warning);
}

TEST(Diagnosis, KeepsDifferentLibrariesApartAndQuotesThemInFixes) {
    const auto results = diagnose_text(
        "ERROR: ld.so: object 'a.so' from LD_PRELOAD cannot be preloaded\n"
        "ERROR: ld.so: object '$(date) b.so' from LD_PRELOAD cannot be preloaded\n"
        "ERROR: ld.so: object 'a.so' from LD_PRELOAD cannot be preloaded\n");
    ASSERT_EQ(results.size(), 2U);
    EXPECT_EQ(results[0].lines, 2);
    EXPECT_THAT(results[1].finding.fix, HasSubstr("ls -l '$(date) b.so'"));
}

TEST(Diagnosis, LetsASnapshotChooseTheCause) {
    const std::string log = "RuntimeError: No HIP GPUs are available\n";
    const LogFinding alone = diagnose_text(log).at(0);
    EXPECT_EQ(alone.causes.size(), 6U);
    EXPECT_THAT(alone.check, HasSubstr("stepcheck --trace"));

    Assessment snapshot;
    snapshot.passed = {"kfd-permission-denied"};
    EXPECT_EQ(diagnose_text(log, &snapshot).at(0).causes.size(), 5U);

    snapshot.passed = {"kfd-permission-denied", "gpu-not-requested", "visible-devices-stacked",
                       "visible-devices-invalid"};
    append(snapshot.passed, {"salloc-on-login-node", "rocm-too-old", "rocm-mixed", "gfx-override-set"});
    const LogFinding unexplained = diagnose_text(log, &snapshot).at(0);
    EXPECT_EQ(unexplained.causes.size(), 6U);
    EXPECT_THAT(unexplained.from_snapshot, Contains(HasSubstr("does not show this")));

    snapshot.findings = {
        {.summary = "two filters", .fix = "unset CUDA_VISIBLE_DEVICES", .id = "visible-devices-stacked"}};
    const LogFinding chosen = diagnose_text(log, &snapshot).at(0);
    EXPECT_EQ(chosen.finding.id, "visible-devices-stacked");
    EXPECT_EQ(chosen.finding.fix, "unset CUDA_VISIBLE_DEVICES");
    EXPECT_EQ(chosen.finding.severity, Severity::error);

    snapshot.findings[0].severity = Severity::note;
    EXPECT_EQ(diagnose_text(log, &snapshot).at(0).finding.id, "gpu-none-visible");
}

TEST(Diagnosis, ChoosesTheFindingThatNamesTheMissingLibrary) {
    Assessment snapshot;
    snapshot.findings = {{.severity = Severity::error, .libraries = {"libhdf5.so"}, .id = "library-missing"},
                         {.severity = Severity::error,
                          .libraries = {"librocblas.so.0", "libmigraphx.so.2"},
                          .id = "rocm-version-mismatch"}};
    const auto cause_for = [&](const std::string& library) {
        const std::string log = "error while loading shared libraries: " + library + ": cannot open shared object file";
        const std::vector<Cause> causes = diagnose_text(log, &snapshot).at(0).causes;
        return causes.size() == 1 ? causes.front().text : "undecided";
    };
    EXPECT_THAT(cause_for("librocblas.so.0"), HasSubstr("hold another ROCm"));
    EXPECT_THAT(cause_for("libmigraphx.so.2"), HasSubstr("hold another ROCm"));
    EXPECT_THAT(cause_for("libhdf5.so"), HasSubstr("The module that provides it"));
}

}  // namespace
}  // namespace stepcheck::test
