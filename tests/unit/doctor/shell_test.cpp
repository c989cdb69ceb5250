#include "probe/variables.h"
#include "unit/doctor/doctor_fixture.h"

namespace stepcheck::test {
namespace {

TEST_F(Doctor, LocalesFollowTheCLibrarysPrecedence) {
    EXPECT_EQ(verdict("locale-invalid"), "silent");
    environment.set("LANG", "xx_XX.UTF-8");
    environment.set("LC_CTYPE", "C.UTF-8");
    environment.set("LC_PAPER", "yy_YY");
    environment.set("LC_ALL", "");
    const std::vector<BadLocale> bad = probe().bad_locales.value();
    ASSERT_EQ(bad.size(), 2U);
    EXPECT_EQ(bad[0].variable, "LANG");
    EXPECT_EQ(bad[0].categories.size(), 10U);
    EXPECT_THAT(bad[1].categories, ElementsAre("LC_PAPER"));

    environment.set("LC_ALL", "POSIX");
    EXPECT_EQ(verdict("locale-invalid"), "silent");
    environment.unset("LC_ALL");
    apply_fix("locale-invalid");
    EXPECT_EQ(verdict("locale-invalid"), "silent");
}

TEST_F(Doctor, OldAmdModulesWereTheWholeToolkit) {
    environment.set("LOADEDMODULES", "amd/5.2.3:PrgEnv-amd/8.4.0");
    EXPECT_EQ(verdict("amd-rocm-mismatch"), "silent");
    environment.set("LOADEDMODULES", "cpe/23.12:amd-mixed/5.7.1");
    EXPECT_EQ(finding("amd-rocm-mismatch").value().fix, "module load rocm/5.7.1");
}

TEST_F(Doctor, ATclModulefilesConflictIsRead) {
    environment.set("LOADEDMODULES", "rocm/5.0.2");
    environment.set("MODULEPATH", at("modules"));
    scratch.write("modules/amd/5.0.2", "#%Module\n# conflict rocm\nconflict aocc\n");
    EXPECT_EQ(verdict("module-order"), "silent");
    scratch.write("modules/amd/5.0.2", "#%Module\nconflict aocc rocm\n");
    EXPECT_EQ(verdict("module-order"), "note");
}

TEST_F(Doctor, ToolsOffThePathAreReachedByTheirModuleWhereThereIsOne) {
    add_rocm("rocm-6.3.1", "6.3.1");
    run_shell(scratch.path(), "install -D /dev/null rocm-6.3.1/bin/rocminfo");
    environment.set("ROCM_PATH", at("rocm-6.3.1"));
    EXPECT_EQ(finding("rocm-tool-unreachable").value().actions.front().verb, Verb::prepend);
    environment.set("MODULEPATH", at("modules"));
    scratch.write("modules/rocm/6.3.lua", "");
    EXPECT_EQ(finding("rocm-tool-unreachable").value().fix, "module load rocm/6.3");
}

TEST_F(Doctor, AModuleThatHasBeenOverriddenIsLoadedAgain) {
    add_rocm("rocm-6.3.1", "6.3.1");
    add_rocm("rocm-6.0.3", "6.0.3");
    scratch.write("modules/rocm/6.3.1.lua", "");
    environment.set("MODULEPATH", at("modules"));
    environment.set("LOADEDMODULES", "rocm/6.3.1");
    environment.set("LD_LIBRARY_PATH", at("rocm-6.3.1/lib"));
    environment.set("ROCM_PATH", at("rocm-6.0.3"));
    EXPECT_EQ(finding("rocm-selection-conflict").value().fix, "module unload rocm/6.3.1\nmodule load rocm/6.3.1");
}

TEST_F(Doctor, ARocmModuleThatTheLoaderPassesBy) {
    add_rocm("rocm-6.3.1", "6.3.1");
    add_rocm("rocm-6.0.3", "6.0.3");
    environment.set("LOADEDMODULES", "rocm/6.3.1");
    environment.set("ROCM_PATH", at("rocm-6.3.1"));
    environment.set("LD_LIBRARY_PATH", at("rocm-6.0.3/lib"));
    EXPECT_EQ(verdict("module-not-effective"), "warning");
    EXPECT_EQ(verdict("rocm-selection-conflict"), "silent");
    apply_fix("module-not-effective");
    EXPECT_EQ(verdict("module-not-effective"), "silent");
}

TEST_F(Doctor, TheDefaultCrayMpichIsANoteWithOrWithoutAProgram) {
    for (const std::string version : {"8.1.32", "9.0.1"}) add_library("mpich/" + version + "/lib", "libmpi_cray.so.12");
    run_shell(scratch.path(), "mkdir lib64 && ln -s ../mpich/8.1.32/lib/libmpi_cray.so.12 lib64/");
    environment.set("LOADEDMODULES", "cray-mpich/9.0.1");
    environment.set("CRAY_MPICH_DIR", at("mpich/9.0.1"));
    environment.set("CRAY_LD_LIBRARY_PATH", at("mpich/9.0.1/lib"));
    environment.set("LD_LIBRARY_PATH", at("lib64"));
    EXPECT_THAT(finding("module-not-effective").value().summary, HasSubstr("mpich/8.1.32"));
    app = link_program(scratch, "app", "lib64/libmpi_cray.so.12");
    EXPECT_EQ(verdict("module-not-effective"), "note");
    apply_fix("module-not-effective");
    EXPECT_EQ(verdict("module-not-effective"), "silent");
}

TEST_F(Doctor, TheAcceleratorModuleMustNameTheGpu) {
    environment.set("LOADEDMODULES", "craype/2.7.31:rocm/6.0.3");
    EXPECT_EQ(finding("accel-module-missing").value().fix, "module load craype-accel-amd-gfx90a");
    environment.set("LOADEDMODULES", "craype/2.7.31:rocm/6.0.3:craype-accel-amd-gfx942");
    EXPECT_EQ(verdict("accel-module-missing"), "silent");
    EXPECT_EQ(verdict("accel-module-mismatch"), "warning");
    environment.set("LOADEDMODULES", "craype/2.7.31:rocm/6.0.3:craype-accel-amd-gfx90a");
    EXPECT_EQ(verdict("accel-module-mismatch"), "silent");
}

TEST_F(Doctor, CceMayBeNewerThanRocmsLlvmButNotOlder) {
    scratch.write("rocm-6.3.4/llvm/lib/clang/18/include/stddef.h", "");
    environment.set("ROCM_PATH", at("rocm-6.3.4"));
    environment.set("LOADEDMODULES", "cce/19.0.0:rocm/6.3.4");
    EXPECT_EQ(verdict("cce-older-than-rocm"), "silent");
    environment.set("LOADEDMODULES", "cce/17.0.1:rocm/6.3.4");
    EXPECT_EQ(verdict("cce-older-than-rocm"), "note");
}

TEST_F(Doctor, ModulesThatLmodDoesNotList) {
    environment = Environment({{"HOME", scratch.path()},
                               {"LMOD_VERSION", "8.7"},
                               {"LMOD_CMD", "lmod"},
                               {"MODULEPATH", at("own")},
                               {"PATH", "/usr/bin:/bin"}});
    scratch.write(".cache/lmod/spiderT.x86_64_Linux.lua", "spiderT = { ['" + at("own") + "'] = {} }");
    run_shell(scratch.path(), "touch -d '1 hour ago' .cache/lmod/*");
    EXPECT_EQ(verdict("module-not-listed"), "silent");
    scratch.write("own/solver/1.0.lua", "");
    EXPECT_EQ(verdict("module-not-listed"), "note");
    apply_fix("module-not-listed");
    EXPECT_EQ(verdict("module-not-listed"), "silent");

    scratch.write("EasyBuild/modules/LUMI/24.03/solver/1.0.lua", "");
    environment.set("EBU_USER_PREFIX", at("EasyBuild"));
    environment.set("LOADEDMODULES", "LUMI/24.03");
    EXPECT_EQ(verdict("module-not-listed"), "warning");
    environment.set("MODULEPATH", at("EasyBuild/modules/LUMI/24.03"));
    EXPECT_EQ(verdict("module-not-listed"), "silent");
}

TEST_F(Doctor, TwoCountsOfCpusForATask) {
    environment.set("SLURM_JOB_ID", "7");
    environment.set("SLURMD_NODENAME", "node1");
    environment.set("SLURM_CPUS_PER_TASK", "7");
    environment.set("SLURM_TRES_PER_TASK", "cpu=7,gres/gpu=1");
    EXPECT_EQ(verdict("cpus-per-task-conflict"), "silent");
    environment.set("SLURM_CPUS_PER_TASK", "3");
    EXPECT_EQ(verdict("cpus-per-task-conflict"), "error");
    apply_fix("cpus-per-task-conflict");
    EXPECT_EQ(environment.text("SLURM_TRES_PER_TASK"), "cpu=3,gres/gpu=1");
}

TEST_F(Doctor, SlurmsVariablesOutsideAJob) {
    environment.set("SBATCH_ACCOUNT", "project");
    EXPECT_EQ(verdict("slurm-variables-leftover"), "silent");
    environment.set("SBATCH_PARTITION", "small");
    EXPECT_EQ(verdict("slurm-variables-leftover"), "note");
    environment.set("SLURM_NTASKS", "8");
    EXPECT_EQ(verdict("slurm-variables-leftover"), "warning");
    apply_fix("slurm-variables-leftover");
    EXPECT_EQ(verdict("slurm-variables-leftover"), "silent");
    EXPECT_TRUE(environment.has("SBATCH_ACCOUNT"));
}

TEST_F(Doctor, LockedMemoryMattersOnlyWhereItWasRecorded) {
    EXPECT_EQ(probe().kernel->locked_memory, std::nullopt);
    const auto finding_for = [&](LockedMemory limit) {
        adjust = [=](Software& software) { software.kernel->locked_memory = limit; };
        return finding("memlock-low");
    };
    EXPECT_FALSE(finding_for({-1, -1}));
    EXPECT_THAT(finding_for({64, -1}).value().fix, HasSubstr("--propagate=NONE"));
    EXPECT_THAT(finding_for({64, 64}).value().fix, IsEmpty());
}

TEST(Variables, KeepsWhatSteersAndNoCredentialOrRankNumber) {
    const Environment environment({{"MPICH_GPU_SUPPORT_ENABLED", "1"},
                                   {"ROCM_PATH", "/opt/rocm"},
                                   {"SLURM_JWT", "x"},
                                   {"FI_CXI_AUTH_KEY", "x"},
                                   {"NCCL_api_token", "x"},
                                   {"LC_SECRET", "x"},
                                   {"SLURM_PROCID", "3"},
                                   {"NCCL_DEBUG_FILE", "log.3"}});
    EXPECT_EQ(node_variables(environment), environment.only({"MPICH_GPU_SUPPORT_ENABLED", "ROCM_PATH"}));
}

}  // namespace
}  // namespace stepcheck::test
