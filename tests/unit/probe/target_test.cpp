// Probes that look at another root directory or another process.

#include "os/child.h"
#include "probe/process/process.h"
#include "probe/software/app.h"
#include "probe/software/software.h"
#include "probe/variables.h"
#include "support/assertions.h"
#include "support/programs.h"

namespace stepcheck::test {
namespace {

TEST(Target, HasNoLinkThatLeadsOutOfItsRoot) {
    const ScratchDirectory scratch;
    scratch.write("outer", "outside");
    scratch.write("root/outer", "inside");
    run_shell(
        scratch.path() + "/root",
        "mkdir a; ln -s /outer a/absolute; ln -s ../../outer a/relative; ln -s ring ring; ln -s /etc/passwd host");
    const Target target{.root = scratch.path() + "/root"};
    for (const std::string path : {"/a/absolute", "/a/relative", "/../outer", "/a/.././outer"}) {
        EXPECT_EQ(target.real_path(path), "/outer") << path;
        EXPECT_EQ(target.read(path), "inside") << path;
    }
    for (const std::string path : {"/ring", "/host", "/outer/below", ""}) EXPECT_FALSE(target.exists(path)) << path;
}

TEST(Target, GivesTheSoftwareUnderItsRoot) {
    const ScratchDirectory scratch;
    scratch.write("opt/rocm-6.2.4/.info/version", "6.2.4-139\n");
    scratch.write("sys/module/amdgpu/version", "6.3.6\n");
    scratch.write("modules/rocm/6.2.4.lua", "");
    link_library(scratch, "opt/rocm-6.2.4/lib/libamdhip64.so.6");
    link_program(scratch, "work/app", "opt/rocm-6.2.4/lib/libamdhip64.so.6 -Wl,-rpath,/opt/rocm/lib");
    run_shell(scratch.path(), "ln -s /opt/rocm-6.2.4 opt/rocm");
    const Target target{{{"MODULEPATH", "/modules"}, {"PATH", "/work"}, {"HIP_PATH", "/usr"}}, scratch.path()};

    const Software software = probe_software(target, inspect_app(target, "app"), Origin::shell);
    EXPECT_EQ(software.app->hip_library, "/opt/rocm/lib/libamdhip64.so.6");
    EXPECT_EQ(software.rocm->runtime, (RocmRelease{{6, 2, 4}, "/opt/rocm-6.2.4"}));
    EXPECT_EQ(software.rocm->installs.size(), 1U) << "the host's own ROCm is not in this root";
    EXPECT_TRUE(software.rocm->has_stale("HIP_PATH"));
    EXPECT_EQ(software.kernel->driver, "6.3.6");
    EXPECT_EQ(software.rocm_modules.value().at(0).full_name(), "rocm/6.2.4");
}

TEST(Target, GivesTheLaunchOfAnotherProcess) {
    const Environment variables{{"OMPI_COMM_WORLD_RANK", "3"}, {"OMPI_COMM_WORLD_SIZE", "8"}, {"OMP_NUM_THREADS", "7"}};
    Child other = Child::spawn({"/bin/sh", "-c", "echo $$; read line"}, variables);
    for (const Deadline deadline = Deadline::after(Seconds{60}); other.output().empty() && !deadline.passed();)
        wait_until_ready({}, deadline.within(Seconds{0.01}));
    const Target target = Target::of_process(to_int(trim(other.output())).value());

    const Task task = read_task(target);
    EXPECT_EQ(std::tuple(task.launcher, task.rank, task.size), std::tuple(Launcher::mpirun, 3, 8));
    EXPECT_EQ(rank_variables(target.variables), variables.only({"OMP_NUM_THREADS"}));
    EXPECT_EQ(parent_of(target), ::getpid());
    EXPECT_TRUE(target.exists("/bin/sh"));
}

}  // namespace
}  // namespace stepcheck::test
