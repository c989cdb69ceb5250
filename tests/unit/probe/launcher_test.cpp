#include "probe/process/launcher.h"

#include "base/format.h"
#include "base/text.h"
#include "probe/process/scheduler.h"
#include "slurm/variables.h"
#include "support/assertions.h"

namespace stepcheck::test {
namespace {

Environment from_words(const std::string& assignments) {
    Environment environment;
    for (const std::string& word : split(assignments, ' '))
        environment.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    return environment;
}

/// The launcher, the rank of the size, and the local id of the local size.
std::string launch_of(const std::string& assignments) {
    const Task task = read_task({from_words(assignments)});
    return strfmt("{} {}/{} {}/{}", task.launcher, task.rank, task.size, task.local_id, task.local_size.value_or(0));
}

const std::string slurm_task =
    "SLURM_JOB_ID=5 SLURM_PROCID=6 SLURM_LOCALID=0 SLURM_NODEID=3 SLURM_STEP_NUM_TASKS=7 "
    "SLURM_STEP_TASKS_PER_NODE=2(x3),1";

TEST(Launcher, ReadsEachLaunchersVariables) {
    EXPECT_EQ(launch_of(""), " 0/1 0/1");
    EXPECT_EQ(launch_of(slurm_task + " SLURM_STEP_ID=0"), "srun 6/7 0/1");
    EXPECT_EQ(launch_of("PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4"), "mpiexec 5/8 1/4");
    EXPECT_EQ(launch_of("PALS_RANKID=5 PMI_SIZE=8 PALS_LOCAL_RANKID=1 PMI_LOCAL_SIZE=4"), "pals 5/8 1/4");
    EXPECT_EQ(launch_of("FLUX_TASK_RANK=5 FLUX_JOB_SIZE=8 FLUX_TASK_LOCAL_ID=1 FLUX_JOB_NNODES=2"), "flux 5/8 1/0");
    EXPECT_EQ(launch_of("FLUX_TASK_RANK=5 FLUX_JOB_SIZE=8 FLUX_TASK_LOCAL_ID=5 FLUX_JOB_NNODES=1"), "flux 5/8 5/8");
}

TEST(Launcher, PrefersTheInnerOne) {
    const std::string daemon = slurm_task + " SLURM_STEP_ID=0 ";
    EXPECT_EQ(
        launch_of(
            daemon +
            "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=2"),
        "mpirun 2/4 0/2");
    EXPECT_EQ(launch_of(daemon + "TORCHELASTIC_RUN_ID=x RANK=3 WORLD_SIZE=8 LOCAL_RANK=3 LOCAL_WORLD_SIZE=8"),
              "torchrun 3/8 3/8");
    EXPECT_EQ(launch_of(daemon + "PALS_RANKID=6"), "srun 6/7 0/1") << "the cray_shasta plugin";
}

TEST(Launcher, TakesAShellInAJobForNoStep) {
    EXPECT_EQ(launch_of(slurm_task), " 0/1 0/1");
    EXPECT_EQ(launch_of(slurm_task + " SLURM_STEP_ID=4294967290"), " 0/1 0/1");
    EXPECT_EQ(launch_of(slurm_task + " SLURM_STEP_ID=4294967290 PALS_RANKID=0 PMI_SIZE=8 PALS_APID=5.4294967290"),
              " 0/1 0/1");
    EXPECT_EQ(launch_of("FLUX_URI=local:///x PALS_RANKID=0 PMI_SIZE=8 PALS_APID=1"), " 0/1 0/1");
}

TEST(Slurm, FindsThisNodesShareOfTheJob) {
    const std::string run = "SLURM_JOB_NODELIST=n[08-11] SLURM_JOB_CPUS_PER_NODE=16(x2),4,8";
    EXPECT_EQ(read_allocation({from_words(run + " SLURMD_NODENAME=n10")}).job_cpu_count, 4);
    EXPECT_EQ(read_allocation({from_words(run)}).job_cpu_count, std::nullopt) << "an salloc shell on a login node";
    EXPECT_EQ(count_for_node("2(x", 0), std::nullopt);
}

TEST(Slurm, FindsTheJobsCpusetInBothCgroupVersions) {
    EXPECT_EQ(job_cpuset_file("0::/system.slice/slurmstepd.scope/sABC/step_0/user/task_3\n"),
              "/sys/fs/cgroup/system.slice/slurmstepd.scope/sABC/cpuset.cpus.effective");
    EXPECT_EQ(job_cpuset_file("3:devices:/slurm/uid_0/job_4/step_0/task_1\n2:cpuset:/slurm/uid_0/job_4/step_0\n0::/\n"),
              "/sys/fs/cgroup/cpuset/slurm/uid_0/job_4/cpuset.cpus");
    EXPECT_EQ(job_cpuset_file("0::/user.slice\n"), std::nullopt);
}

}  // namespace
}  // namespace stepcheck::test
