#include "unit/doctor/doctor_fixture.h"

namespace stepcheck::test {
namespace {

class PythonApp : public Doctor {
protected:
    PythonApp() {
        scratch.write("venv/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n");
        app = link_program(scratch, "venv/bin/python");
    }

    void add_package(const std::string& name, const std::string& version) const {
        scratch.write(site + name + "/__init__.py", "");
        scratch.write(site + name + "-" + version + ".dist-info/METADATA", "");
    }

    /// A wheel with its own ROCm 6.2. `tags` chooses between RPATH and RUNPATH.
    void add_rocm_torch(const std::string& tags = "--disable-new-dtags") const {
        const std::string lib = site + "torch/lib";
        const std::string origin = " -Wl," + tags + ",-rpath,'$ORIGIN'";
        add_package("torch", "2.5.1+rocm6.2");
        scratch.write(site + "torch/version.py", "cuda: Optional[str] = None\nhip: Optional[str] = '6.2.41133'\n");
        add_library(lib, "libhsa-runtime64.so");
        add_library(lib, "librccl.so");
        add_library(lib, "libamdhip64.so.6", "", lib + "/libhsa-runtime64.so" + origin);
        add_library(lib, "libtorch_hip.so", "", strfmt("{0}/libamdhip64.so.6 {0}/librccl.so{1}", lib, origin));
    }

    const std::string site = "venv/lib/python3.11/site-packages/";
};

TEST_F(PythonApp, IsFoundFromItsInterpreterItsDirectoryOrAScript) {
    add_rocm_torch();
    scratch.write("train.py", "import torch\n");
    scratch.write("serve", "#!/usr/bin/env python\nimport torch\n");
    environment.set("PATH", at("venv/bin"));
    for (const std::string& path :
         {at("venv/bin/python"), at("venv"), at("train.py"), at("serve"), std::string("python")}) {
        const App found = inspect_app({environment}, path);
        EXPECT_TRUE(found.is_python && found.is_known) << path;
        EXPECT_EQ(found.hip_library, at(site + "torch/lib/libamdhip64.so.6")) << path;
    }
    EXPECT_FALSE(inspect_app({environment}, scratch.write("wrapper.sh", "#!/bin/sh\nexec python\n")).is_known);
}

TEST_F(PythonApp, ItsRuntimeIsLoadedOnlyOnceTheEnvironmentIsActive) {
    add_rocm_torch();
    const std::string own = at(site + "torch/lib/libamdhip64.so.6");
    EXPECT_FALSE(
        has(hip_candidates({environment}, app ? std::optional(inspect_app({environment}, *app)) : std::nullopt), own));
    environment.set("VIRTUAL_ENV", at("venv"));
    EXPECT_THAT(hip_candidates({environment}, app ? std::optional(inspect_app({environment}, *app)) : std::nullopt),
                ElementsAre(own));
}

TEST_F(PythonApp, TheFirstTorchOnThePathDecides) {
    add_rocm_torch();
    EXPECT_EQ(verdict("torch-not-rocm"), "silent");
    scratch.write("extra/torch/version.py", "__version__ = '2.6.0+cu124'\ncuda = '12.4'\nhip = None\n");
    environment.set("PYTHONPATH", at("extra"));
    EXPECT_EQ(verdict("torch-not-rocm"), "error");
    hardware.gpus[0].vendor = Vendor::nvidia;
    EXPECT_EQ(verdict("torch-not-rocm"), "silent");
}

TEST_F(PythonApp, AWheelWithRpathKeepsItsOwnRocm) {
    add_rocm_torch();
    add_rocm("rocm-6.4.1", "6.4.1");
    environment.set("LD_LIBRARY_PATH", at("rocm-6.4.1/lib"));
    environment.set("LOADEDMODULES", "rocm/6.4.1");
    EXPECT_EQ(verdict("rocm-mixed"), "silent");
    EXPECT_EQ(verdict("module-not-effective"), "note");
}

TEST_F(PythonApp, AWheelWithRunpathLosesItsOwnRocm) {
    add_rocm_torch("--enable-new-dtags");
    add_rocm("rocm-6.4.1", "6.4.1");
    environment.set("LD_LIBRARY_PATH", at("rocm-6.4.1/lib"));
    EXPECT_EQ(verdict("rocm-mixed"), "warning");
    apply_fix("rocm-mixed");
    EXPECT_EQ(verdict("rocm-mixed"), "silent");
    EXPECT_EQ(probe().rocm->runtime.value().version, (Version{6, 2, 0}));
}

TEST_F(PythonApp, MpiComesFromMpi4pysExtension) {
    add_library("cray", "libmpi_gnu_123.so.12");
    add_package("mpi4py", "3.1.5");
    link_library(scratch, site + "mpi4py/MPI.cpython-311-x86_64-linux-gnu.so", "cray/libmpi_gnu_123.so.12");
    EXPECT_EQ(verdict("library-missing"), "warning");
    environment.set("LD_LIBRARY_PATH", at("cray"));
    EXPECT_EQ(probe().app->mpi_library, at("cray/libmpi_gnu_123.so.12"));
}

TEST_F(PythonApp, RayRejectsRocrFromRelease245) {
    rank.variables["ROCR_VISIBLE_DEVICES"] = "0,1";
    EXPECT_EQ(verdict("ray-rejects-rocr"), "silent");
    add_package("ray", "2.45.0");
    EXPECT_EQ(verdict("ray-rejects-rocr"), "warning");
    app = scratch.write("train.py", "#!" + at("venv/bin/python") + "\nimport array\n");
    EXPECT_EQ(verdict("ray-rejects-rocr"), "note");
    add_package("ray", "2.44.1");
    EXPECT_EQ(verdict("ray-rejects-rocr"), "silent");
}

TEST_F(PythonApp, Torch25MiscountsOnlyWithAmdsmiAndANarrowFilter) {
    add_rocm_torch();
    rank.variables["ROCR_VISIBLE_DEVICES"] = "1";
    EXPECT_EQ(verdict("torch-miscounts-gpus"), "silent");
    add_package("amdsmi", "24.6.2");
    EXPECT_EQ(finding("torch-miscounts-gpus").value().fix, "export HIP_VISIBLE_DEVICES=0");
    rank.denied_gcds = {0};
    EXPECT_EQ(verdict("torch-miscounts-gpus"), "silent");
}

TEST_F(PythonApp, OpenMpBindingHarmsTorchAndNotACompiledProgram) {
    add_rocm_torch();
    rank.variables = {{"OMP_PROC_BIND", "FALSE"}, {"OMP_PLACES", "cores"}};
    EXPECT_EQ(verdict("torch-pinned-by-openmp"), "silent");
    rank.variables["OMP_PROC_BIND"] = "close";
    EXPECT_EQ(finding("torch-pinned-by-openmp").value().fix, "unset OMP_PROC_BIND OMP_PLACES");
    app = link_program(scratch, "compiled");
    EXPECT_EQ(verdict("torch-pinned-by-openmp"), "silent");
}

TEST_F(PythonApp, RcclNeedsItsPluginAndAnInterfaceOnlyAcrossNodes) {
    add_rocm_torch();
    adjust = [](Software& software) {
        software.frameworks->rccl.value().has_slingshot = true;
        software.frameworks->rccl->interfaces = {"bond0", "hsn0", "hsn1"};
    };
    EXPECT_EQ(verdict("rccl-plugin-missing"), "silent");
    step.nodes = 2;
    EXPECT_EQ(verdict("rccl-plugin-missing"), "warning");
    add_library("fabric", "libcxi-test.so.1");
    add_library("plugin", "librccl-net.so", "", "fabric/libcxi-test.so.1");
    environment.set("LD_LIBRARY_PATH", at("plugin"));
    EXPECT_THAT(finding("rccl-plugin-missing").value().evidence[0], HasSubstr("cannot load libcxi-test.so.1"));
    environment.set("LD_LIBRARY_PATH", at("plugin:") + at("fabric"));
    EXPECT_EQ(verdict("rccl-plugin-missing"), "silent");

    EXPECT_EQ(verdict("rccl-interface"), "note");
    for (const char* const list : {"hsn", "hsn0", "^bond", "=hsn1,eth0"}) {
        environment.set("NCCL_SOCKET_IFNAME", list);
        EXPECT_EQ(verdict("rccl-interface"), "silent") << list;
    }
    environment.set("NCCL_SOCKET_IFNAME", "=hsn");
    EXPECT_EQ(verdict("rccl-interface"), "warning");
    apply_fix("rccl-interface");
    EXPECT_EQ(verdict("rccl-interface"), "silent");
}

TEST_F(Doctor, RcclTriesOnlyTheDefaultPluginOfItsRelease) {
    step.nodes = 2;
    adjust = [](Software& software) { software.frameworks->rccl.value().has_slingshot = true; };
    add_library("plugin", "librccl-net.so");
    for (const std::string release : {"7.1.1", "7.2.0"}) {
        add_rocm(release, release);
        add_library(release + "/lib", "librccl.so.1");
        app = link_program(scratch, "app", release + "/lib/librccl.so.1");
        environment.set("LD_LIBRARY_PATH", at(release + "/lib:") + at("plugin"));
        EXPECT_EQ(verdict("rccl-plugin-missing"), release == "7.2.0" ? "warning" : "silent");
    }
    apply_fix("rccl-plugin-missing");
    EXPECT_EQ(environment.text("NCCL_NET_PLUGIN"), at("plugin/librccl-net.so"));
    EXPECT_EQ(verdict("rccl-plugin-missing"), "silent");
    environment.set("NCCL_NET_PLUGIN", "other,librccl-net.so");
    EXPECT_EQ(verdict("rccl-plugin-missing"), "silent");
}

TEST_F(PythonApp, MpibindIsToldToLeaveOpenMpAlone) {
    add_rocm_torch();
    rank.variables = {{"OMP_PLACES", "threads"}, {"OMP_PROC_BIND", "spread"}};
    EXPECT_THAT(finding("torch-pinned-by-openmp").value().fix, Not(HasSubstr("mpibind")));
    step.launcher = Launcher::flux;
    EXPECT_THAT(finding("torch-pinned-by-openmp").value().fix, HasSubstr(" -o mpibind=omp_proc_bind,omp_places "));
}

TEST_F(PythonApp, TheWheelToInstallIsOfTheNearestSeries) {
    add_package("torch", "2.9.0");
    scratch.write(site + "torch/version.py", "cuda: Optional[str] = '12.8'\nhip: Optional[str] = None\n");
    const std::vector<std::pair<Version, std::string>> wheels{
        {{5, 7, 1}, "rocm6.0"}, {{6, 2, 4}, "rocm6.2"}, {{7, 1, 1}, "rocm7.1"}, {{10, 0, 0}, "rocm7.2"}};
    for (const auto& wheel : wheels) {
        adjust = [&](Software& software) { software.rocm->runtime = RocmRelease{wheel.first, "/x"}; };
        EXPECT_THAT(finding("torch-not-rocm").value().fix, ::testing::EndsWith(wheel.second));
    }
}

TEST_F(PythonApp, ASharedCacheWarnsOnlyWhereNodesRaceForIt) {
    add_package("triton", "3.1.0");
    environment.set("TRITON_CACHE_DIR", "/dev/shm/not/made/yet");
    EXPECT_THAT(probe().frameworks->shared_caches, IsEmpty());
    adjust = [](Software& software) {
        software.frameworks->shared_caches = {{"Triton", "TRITON_CACHE_DIR", "/home/USER/.triton", "NFS", true}};
    };
    EXPECT_EQ(verdict("cache-on-shared-fs"), "note");
    step.nodes = 2;
    EXPECT_EQ(verdict("cache-on-shared-fs"), "warning");
}

}  // namespace
}  // namespace stepcheck::test
