#include "base/lists.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

Snapshot with_everywhere(const std::string& name, const std::string& value) {
    Snapshot step = healthy_step();
    for (int rank = 0; rank < 8; ++rank) set_variable(step, rank, name, value);
    return step;
}

Snapshot shell_with(const Environment& variables) {
    Snapshot step = step_on(site_node("lumi"), {{"0-127"}});
    step.step.launcher = Launcher::none;
    step.layouts[0].allocation = {cpus("0-127"), {}, {}, {}, {}};
    for (const auto& [name, value] : variables) set_variable(step, 0, name, value);
    return step;
}

Snapshot two_cray_nodes(Snapshot node, const Environment& variables) {
    node.software[0].variables = variables;
    for (Rank& rank : node.layouts[0].ranks) {
        rank.mpi.library = MpiLibrary{"MPI VERSION : CRAY MPICH version 8.1.31.9", ""};
        if (variables.has("MPICH_OFI_NIC_POLICY")) rank.mpi.overrides["MPICH_OFI_NIC_POLICY"] = "BLOCK";
    }
    return job_of({node, node});
}

TEST(VisibleDevicesStacked, IsOneErrorForTheRanksThatLoseTheirGpu) {
    Snapshot step = healthy_step();
    for (int rank = 0; rank < 8; ++rank) {
        set_variable(step, rank, "CUDA_VISIBLE_DEVICES",
                     step.layouts[0].ranks[rank].variables.at("ROCR_VISIBLE_DEVICES"));
    }
    EXPECT_THAT(alarms(step), ElementsAre("visible-devices-stacked"));
    const Finding found = finding(step, "visible-devices-stacked");
    EXPECT_EQ(found.severity, Severity::error);
    EXPECT_THAT(found.ranks, ElementsAre(0, 1, 2, 3, 4, 5, 7));
    EXPECT_THAT(found.fix, HasSubstr("'unset CUDA_VISIBLE_DEVICES; ROCR_VISIBLE_DEVICES="));
}

TEST(VisibleDevicesStacked, WarnsOfAJobWideHipListThatPyTorchRefuses) {
    const Finding found = finding(with_everywhere("HIP_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"), "visible-devices-stacked");
    EXPECT_EQ(found.severity, Severity::warning);
    EXPECT_EQ(found.fix, "unset HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES");
    EXPECT_THAT(alarms(with_everywhere("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7")), IsEmpty());
}

TEST(VisibleDevicesStacked, AcceptsListsThatFitEachOther) {
    EXPECT_THAT(judged(with_everywhere("CUDA_VISIBLE_DEVICES", "0")).findings, IsEmpty());
    const std::string all = "0,1,2,3,4,5,6,7";
    EXPECT_THAT(alarms(shell_with({{"ROCR_VISIBLE_DEVICES", all}, {"CUDA_VISIBLE_DEVICES", all}})), IsEmpty());
    EXPECT_THAT(alarms(shell_with({{"ROCR_VISIBLE_DEVICES", "6,7"}, {"HIP_VISIBLE_DEVICES", "1,0"}})), IsEmpty());
}

TEST(VisibleDevicesInvalid, SpellsOutWhatWasMeant) {
    const Finding range = finding(shell_with({{"ROCR_VISIBLE_DEVICES", "0-3"}}), "visible-devices-invalid");
    EXPECT_EQ(range.severity, Severity::error);
    EXPECT_EQ(range.fix, "export ROCR_VISIBLE_DEVICES=0,1,2,3");
    const Finding cut = finding(shell_with({{"HIP_VISIBLE_DEVICES", "1, 2"}}), "visible-devices-invalid");
    EXPECT_EQ(cut.severity, Severity::warning);
    EXPECT_EQ(cut.fix, "export HIP_VISIBLE_DEVICES=1,2");
    EXPECT_EQ(finding(shell_with({{"HIP_VISIBLE_DEVICES", "$(reboot)"}}), "visible-devices-invalid").fix,
              "unset HIP_VISIBLE_DEVICES");
}

TEST(VisibleDevicesInvalid, KnowsTheWaysToSwitchGpusOff) {
    EXPECT_THAT(judged(with_everywhere("CUDA_VISIBLE_DEVICES", "-1")).findings, IsEmpty());
    EXPECT_THAT(judged(shell_with({{"ROCR_VISIBLE_DEVICES", ""}})).findings, IsEmpty());
}

TEST(VisibleDevicesInvalid, ExplainsAWrapperInsideACgroup) {
    Snapshot step = healthy_step();
    confine_to_own_gpus(step);
    for (int rank = 0; rank < 8; ++rank) set_variable(step, rank, "ROCR_VISIBLE_DEVICES", std::to_string(rank));
    EXPECT_THAT(alarms(step), ElementsAre("visible-devices-invalid"));
    EXPECT_THAT(finding(step, "visible-devices-invalid").evidence.back(), HasSubstr("cgroup"));
}

TEST(GpuNoneVisible, NamesAnEmptyVariableOrAMissingRuntime) {
    EXPECT_EQ(finding(with_everywhere("HIP_VISIBLE_DEVICES", ""), "gpu-none-visible").fix, "unset HIP_VISIBLE_DEVICES");
    Snapshot step = healthy_step();
    step.layouts[0].ranks[2].devices = unknown("no HIP runtime");
    EXPECT_THAT(finding(step, "gpu-none-visible").ranks, ElementsAre(2));
}

TEST(GpuNotRequested, IsAnErrorOnlyIfSomethingNeedsAGpu) {
    Snapshot step = step_on(site_node("lumi"), {{"1"}, {"2"}});
    step.layouts[0].allocation.gpu_count.reset();
    ASSERT_THAT(judged(step).findings, IsEmpty()) << "a whole node with its GPUs and no count, as on Frontier";
    for (Rank& rank : step.layouts[0].ranks) {
        rank.denied_gcds = numbers_below(8);
        rank.devices->clear();
    }
    EXPECT_EQ(finding(step, "gpu-not-requested").severity, Severity::note);
    step.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", "1");
    EXPECT_EQ(finding(step, "gpu-not-requested").severity, Severity::error);
}

TEST(KfdPermissionDenied, NamesOneForbiddenRenderNodeButNotAnotherVendors) {
    Snapshot step = shell_with({});
    for (int gcd = 0; gcd < 8; ++gcd) step.hardware[0].gpus[gcd].render_minor = 129 + gcd;
    Rank& rank = step.layouts[0].ranks[0];
    rank.devices->clear();
    rank.forbidden_files = {"/dev/dri/renderD128"};
    EXPECT_EQ(judged(step).find("kfd-permission-denied"), nullptr);
    rank.forbidden_files.emplace_back("/dev/dri/renderD131");
    EXPECT_THAT(finding(step, "kfd-permission-denied").summary, HasSubstr("renderD131"));
}

TEST(VisibilityUnexplained, BelievesTheRuntime) {
    Snapshot step = healthy_step();
    step.layouts[0].ranks[0].variables["ROCR_VISIBLE_DEVICES"] = "9";
    EXPECT_THAT(alarms(step), IsEmpty());
    EXPECT_THAT(finding(step, "visibility-unexplained").ranks, ElementsAre(0));
}

TEST(GpuIdle, IsTheOneFindingWhenAllRanksTakeOneGpu) {
    const Snapshot step = with_everywhere("ROCR_VISIBLE_DEVICES", "0");
    EXPECT_THAT(finding(step, "gpu-idle").summary, HasSubstr("7 of the job's 8"));
    EXPECT_THAT(alarms(step), ElementsAre("gpu-idle"));
}

TEST(GpuIdle, AllowsSpareGpusSharedGpusAndAllGpusForAll) {
    const Hardware node = site_node("lumi");
    EXPECT_THAT(alarms(step_on(node, {{"1-7", {4}}, {"9-15", {5}}})), IsEmpty());
    EXPECT_THAT(alarms(step_on(node, {{"1-7"}, {"9-15"}, {"17-23"}})), IsEmpty());
    Snapshot shared = step_on(node, {{"1-3", {4}}, {"4-6", {4}}});
    shared.layouts[0].allocation.gpu_count = 1;
    EXPECT_THAT(alarms(shared), IsEmpty());
}

TEST(GpuSharedUnevenly, AllowsADifferenceOfOne) {
    Snapshot step = step_on(site_node("lumi"), {{"1", {4}}, {"2", {4}}, {"9", {5}}});
    step.layouts[0].allocation.gpu_count = 2;
    EXPECT_THAT(alarms(step), IsEmpty());
    step = step_on(site_node("lumi"), {{"1", {4}}, {"2", {4}}, {"3", {4}}, {"9", {5}}});
    step.layouts[0].allocation.gpu_count = 2;
    EXPECT_THAT(alarms(step), ElementsAre("gpu-shared-unevenly"));
}

TEST(GpuIpcBlocked, WarnsOnlyWhereIpcIsUsed) {
    Snapshot step = healthy_step();
    confine_to_own_gpus(step);
    EXPECT_EQ(finding(step, "gpu-ipc-blocked").severity, Severity::note);
    step.software[0].variables->set("MPICH_GPU_SUPPORT_ENABLED", "1");
    EXPECT_EQ(finding(step, "gpu-ipc-blocked").severity, Severity::warning);
    step.software[0].variables->set("MPICH_GPU_IPC_ENABLED", "0");
    EXPECT_EQ(finding(step, "gpu-ipc-blocked").severity, Severity::note);
}

TEST(GpuIpcBlocked, MentionsTaskSharingOnlyToASlurmThatHasIt) {
    Snapshot step = healthy_step();
    confine_to_own_gpus(step);
    EXPECT_THAT(table_of(step), Not(HasSubstr("allow-task-sharing")));
    step.step.slurm = Version{23, 11, 3};
    EXPECT_THAT(table_of(step), Not(HasSubstr("allow-task-sharing")));
    step.step.slurm = Version{23, 11, 4};
    EXPECT_THAT(table_of(step), HasSubstr("allow-task-sharing"));
}

TEST(NicFar, FollowsThePolicyOfTheSiteOrTheUser) {
    Snapshot node = healthy_step();
    node.site = choose_site(Environment(), "lumi");
    EXPECT_THAT(finding(two_cray_nodes(node, {}), "nic-far").ranks,
                ElementsAre(0, 1, 4, 5, 6, 7, 8, 9, 12, 13, 14, 15));
    EXPECT_EQ(judged(two_cray_nodes(node, {{"MPICH_OFI_NIC_POLICY", "GPU"}})).find("nic-far"), nullptr);
    EXPECT_EQ(judged(job_of({node, node})).find("nic-far"), nullptr) << "another MPI";
}

TEST(NicPolicyAborts, NeedsTheNumaPolicyAWideMaskAndASecondNode) {
    const Snapshot torchrun =
        two_cray_nodes(step_on(site_node("lumi"), {{"0-63"}}), {{"MPICH_OFI_NIC_POLICY", "NUMA"}});
    EXPECT_EQ(finding(torchrun, "nic-policy-aborts").severity, Severity::note);
    Snapshot node = step_on(site_node("lumi"), {{"0-31"}, {"32-63"}});
    EXPECT_EQ(finding(two_cray_nodes(node, {{"MPICH_OFI_NIC_POLICY", "NUMA"}}), "nic-policy-aborts").severity,
              Severity::error);
    EXPECT_THAT(alarms(two_cray_nodes(node, {{"MPICH_OFI_NIC_POLICY", "BLOCK"}})), IsEmpty());
    EXPECT_THAT(alarms(two_cray_nodes(healthy_step(), {{"MPICH_OFI_NIC_POLICY", "NUMA"}})), IsEmpty());
    node.software[0].variables = Environment{{"MPICH_OFI_NIC_POLICY", "NUMA"}, {"LOADEDMODULES", "cray-mpich/8.1.31"}};
    EXPECT_EQ(judged(node).find("nic-policy-aborts"), nullptr);
}

TEST(NicPolicyAborts, RestsOnASitesDefaultOnlyIfTheWorkerAborted) {
    Snapshot node = step_on(site_node("frontier"), {{"0-31"}, {"32-63"}});
    node.site = choose_site(Environment(), "frontier");
    EXPECT_EQ(judged(two_cray_nodes(node, {})).find("nic-policy-aborts"), nullptr) << "MPI_Init returned";
    for (Rank& rank : node.layouts[0].ranks) rank.mpi.world_size = unknown("not started");
    EXPECT_EQ(finding(two_cray_nodes(node, {}), "nic-policy-aborts").severity, Severity::note);
    node.layouts[0].ranks[0].failures = {
        {WorkerKind::mpi, "exited with status 255", false, "Unable to use a NIC_POLICY of 'NUMA'."}};
    EXPECT_THAT(alarms(two_cray_nodes(node, {})), ElementsAre("nic-policy-aborts"));
}

TEST(NicPolicyAborts, WarnsOfTheGpuPolicyInARankWithoutAGpu) {
    Snapshot node = healthy_step();
    const Environment policy{{"MPICH_OFI_NIC_POLICY", "GPU"}};
    EXPECT_THAT(alarms(two_cray_nodes(node, policy)), IsEmpty());
    set_variable(node, 2, "ROCR_VISIBLE_DEVICES", "-1");
    EXPECT_THAT(finding(two_cray_nodes(node, policy), "nic-policy-aborts").ranks, ElementsAre(2, 10));
}

TEST(NicPolicyAborts, IsSilentWhereTheJobsMpiIsNotCrays) {
    Snapshot node = step_on(site_node("lumi"), {{"0-31"}, {"32-63"}});
    for (Rank& rank : node.layouts[0].ranks) rank.mpi.world_size = unknown("not started");
    Software& software = node.software[0];
    software.variables = Environment{{"MPICH_OFI_NIC_POLICY", "NUMA"}};
    software.mpi->chosen_by = MpiSource::module;
    software.modules = std::vector<Module>{{"cray-mpich", "8.1.31"}};
    ASSERT_THAT(alarms(job_of({node, node})), ElementsAre("nic-policy-aborts"));
    software.modules->push_back({"OpenMPI", "5.0.3"});
    EXPECT_THAT(alarms(job_of({node, node})), IsEmpty());
    software.mpi->chosen_by = MpiSource::program;
    software.mpi->library = "/x/libmpi_abi.so.1";
    EXPECT_THAT(alarms(job_of({node, node})), IsEmpty());
}

TEST(NvidiaNode, IsDescribedInNvidiasTerms) {
    Hardware hardware = site_node("lumi");
    for (Gpu& gpu : hardware.gpus) gpu.vendor = Vendor::nvidia;
    Snapshot step = step_on(hardware, {{"1-7"}});
    Rank& rank = step.layouts[0].ranks[0];
    rank.runtime = unknown("libcuda.so.1 was not found");
    rank.devices = unknown("libcuda.so.1 was not found");
    for (const char* const word : {"GCD", "ROCR", "HIP", "module load rocm"})
        EXPECT_THAT(table_of(step, true), Not(HasSubstr(word)));
    rank.failures = {{WorkerKind::cuda, "did not answer in time", true, ""}};
    EXPECT_THAT(table_of(step), HasSubstr("may be wedged"));
}

}  // namespace
}  // namespace stepcheck::test
