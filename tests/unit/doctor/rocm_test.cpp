#include "derive/gfx.h"
#include "probe/software/rocm_install.h"
#include "unit/doctor/doctor_fixture.h"

namespace stepcheck::test {
namespace {

class RocmLayouts : public Doctor {
protected:
    std::string described(const std::string& prefix) const {
        const RocmTables tables = RocmTables::load(environment);
        const Target target;
        RocmFinder finder(target, tables);
        const RocmInstall* const install = finder.at(at(prefix));
        if (install == nullptr) return "none";
        return to_string(install->layout) + " " + (install->version() ? to_string(*install->version()) : "?");
    }
};

TEST_F(RocmLayouts, EachIsReadFromItsOwnBestSource) {
    scratch.write("amd/.info/version", "6.2.0\n");
    add_library("amd/lib", "libamdhip64.so.6", ".3.60301");
    EXPECT_EQ(described("amd"), "classic 6.3.1");

    scratch.write("conda/.info/version", "7.0.2\n");
    scratch.write("conda/conda-meta/hip-runtime-amd-6.3.3-hecca717_2.json", "{}");
    EXPECT_EQ(described("conda"), "conda 6.3.3");

    scratch.write("site-packages/torch-2.5.1+rocm6.2.dist-info/METADATA", "");
    add_library("site-packages/torch/lib", "libamdhip64.so");
    EXPECT_EQ(described("site-packages/torch"), "wheel 6.2");

    scratch.write("site-packages/rocm_sdk_core-7.10.0a20251101.dist-info/METADATA", "");
    add_library("site-packages/_rocm_sdk_core/lib", "libamdhip64.so.7");
    EXPECT_EQ(described("site-packages/_rocm_sdk_core"), "TheRock 7.10.0");

    // The last field would misread as 6.8.50.
    scratch.write("rocm/core/share/therock/therock_manifest.json", "{}");
    scratch.write("rocm/core/.info/version", "7.14.0\n");
    add_library("rocm/core/lib", "libamdhip64.so.7", ".14.60850");
    EXPECT_EQ(described("rocm"), "TheRock 7.14.0");

    add_library("built/lib", "libamdhip64.so.6", ".1.40093-abcdef0");
    EXPECT_EQ(described("built"), "classic 6.1.2");
    scratch.write("headers/include/rocm-core/rocm_version.h",
                  "#define ROCM_VERSION_MAJOR 10\r\n#define ROCM_VERSION_MINOR 1\r\n#define ROCM_VERSION_PATCH 0\r\n");
    EXPECT_EQ(described("headers"), "classic 10.1.0");
    scratch.write("rocm-5.0.2/hip/bin/hipcc", "");
    EXPECT_EQ(described("rocm-5.0.2/hip"), "classic 5.0.2");
    scratch.write("rocm-examples/README", "");
    EXPECT_EQ(described("rocm-examples"), "none");
}

TEST_F(Doctor, OnlyAWholeMissingRocmIsAMissingPath) {
    add_rocm("rocm-6.3.1", "6.3.1");
    environment.set("LD_LIBRARY_PATH", at("rocm-6.3.1/lib64") + ":/gone/lib:" + at("rocm-examples/lib"));
    EXPECT_EQ(verdict("rocm-path-missing"), "silent");

    environment.set("HIP_PATH", at("rocm-6.3.1/hip"));
    environment.set("LD_LIBRARY_PATH", at("it's $(gone)/rocm/5.7.1/lib") + ":/kept");
    EXPECT_EQ(verdict("rocm-path-missing"), "warning");
    apply_fix("rocm-path-missing");
    EXPECT_EQ(verdict("rocm-path-missing"), "silent");
    EXPECT_TRUE(environment.text("LD_LIBRARY_PATH").ends_with("/kept"));
}

TEST_F(Doctor, AMissingRocmIsOneFindingHoweverManyLibrariesGoWithIt) {
    add_library("build", "librocblas.so.0");
    app = link_program(scratch, "app", "build/librocblas.so.0");
    environment.set("LD_LIBRARY_PATH", at("rocm-5.0.2/lib"));
    EXPECT_EQ(verdict("rocm-path-missing"), "error");
    EXPECT_EQ(verdict("library-missing"), "silent");
}

TEST_F(Doctor, ChoicesConflictAcrossReleasesAndNotAcrossLinks) {
    add_rocm("rocm-7.0.1", "7.0.1");
    scratch.write("rocm-7.1.1/bin/amd-smi", "");
    run_shell(scratch.path(), "chmod +x rocm-7.1.1/bin/* && cp -r rocm-7.1.1/bin rocm-7.0.1 && ln -s rocm-7.0.1 rocm");
    environment.set("ROCM_PATH", at("rocm-7.0.1"));
    environment.set("LD_LIBRARY_PATH", at("rocm/lib"));
    environment.set("PATH", at("rocm/bin"));
    EXPECT_EQ(verdict("rocm-selection-conflict"), "silent");

    run_shell(scratch.path(), "cp rocm-7.1.1/bin/amd-smi rocm-7.1.1/bin/rocgdb");
    environment.set("PATH", at("rocm-7.1.1/bin:/usr/bin:/bin"));
    EXPECT_EQ(verdict("rocm-selection-conflict"), "warning");
    apply_fix("rocm-selection-conflict");
    EXPECT_NE(verdict("rocm-selection-conflict"), "warning");
}

TEST_F(Doctor, SpacksPrefixesOfOneReleaseAreNotMixed) {
    for (const std::string version : {"6.1.2", "6.2.0"})
        add_library("hsa-rocr-dev-" + version + "-x/lib", "libhsa-runtime64.so.1");
    add_library("hip-6.1.2-y/lib", "libamdhip64.so.6", "", "hsa-rocr-dev-6.1.2-x/lib/libhsa-runtime64.so.1");
    environment.set("LD_LIBRARY_PATH", at("hip-6.1.2-y/lib:") + at("hsa-rocr-dev-6.1.2-x/lib"));
    EXPECT_EQ(verdict("rocm-mixed"), "silent");
    environment.set("LD_LIBRARY_PATH", at("hsa-rocr-dev-6.2.0-x/lib:") + environment.text("LD_LIBRARY_PATH"));
    environment.set("PATH", "/usr/bin:/bin");
    EXPECT_EQ(verdict("rocm-mixed"), "warning");
    apply_fix("rocm-mixed");
    EXPECT_EQ(verdict("rocm-mixed"), "silent");
}

TEST_F(Doctor, TwoHipRuntimesAreMixedEvenInOnePrefix) {
    add_library("prefix/lib", "libamdhip64.so.5", ".7.50701");
    add_library("prefix/lib", "libamdhip64.so.6", ".3.60301");
    app = link_program(scratch, "app", "prefix/lib/libamdhip64.so.[56] -Wl,-rpath," + at("prefix/lib"));
    EXPECT_THAT(finding("rocm-mixed").value().evidence.back(), HasSubstr("two HIP runtimes"));
}

TEST_F(Doctor, AProgramsLinkToATrustedRuntimeIsNotFollowed) {
    add_rocm("rocm", "6.3.1");
    environment.set("ROCM_PATH", at("rocm"));
    const auto loads_own = [&](const std::string& directory) {
        app = link_program(scratch, "app", "rocm/lib/libamdhip64.so.6 -Wl,-rpath," + at(directory));
        return hip_candidates({environment}, app ? std::optional(inspect_app({environment}, *app)) : std::nullopt)
                   .size() == 1;
    };
    run_shell(scratch.path(), "mkdir own && ln -s ../rocm/lib/libamdhip64.so.6 own/");
    EXPECT_TRUE(loads_own("rocm/lib"));
    EXPECT_FALSE(loads_own("own"));
}

TEST_F(Doctor, ANodeOfUnknownReleaseIsNotSaidToHaveNoRocm) {
    add_rocm("known", "6.3.1");
    add_library("unknown/lib", "libamdhip64.so.6");
    Snapshot snapshot;
    snapshot.hardware = {hardware};
    for (const std::string host : {"known", "unknown"}) {
        environment.set("LD_LIBRARY_PATH", at(host + "/lib"));
        Host& entry = snapshot.hosts.emplace_back();
        entry.name = host;
        entry.layout = count_of(snapshot.layouts);
        entry.ranks = {entry.layout};
        snapshot.layouts.push_back({0, entry.layout, {}, {rank}});
        snapshot.software.emplace_back(probe()).rocm->host_default.reset();
    }
    const Assessment assessment = judge(derive_run(snapshot));
    ASSERT_NE(assessment.find("rocm-version-mismatch"), nullptr);
    EXPECT_THAT(assessment.find("rocm-version-mismatch")->evidence[1], HasSubstr("unknown: a ROCm of unknown release"));
}

TEST_F(Doctor, ADeadRpathMattersOnlyIfTheLibraryIsNowhereElse) {
    add_library("lib", "libsolver.so.1");
    app = link_program(scratch, "bin/app", "lib/libsolver.so.1 -Wl,-rpath,/opt/rocm-0.0.0/lib");
    EXPECT_THAT(join(finding("library-missing").value().evidence, "\n"),
                HasSubstr("/opt/rocm-0.0.0/lib (RUNPATH, does not exist)"));
    apply_fix("library-missing");
    EXPECT_EQ(verdict("library-missing"), "silent");
}

TEST_F(Doctor, AnOldLibraryInFrontIsOverruledByTheFix) {
    scratch.write("old.map", "V1 { global: f; };");
    scratch.write("new.map", "V2 { global: f; };");
    link_library(scratch, "conda/liba.so", "-Wl,--version-script,old.map", "void f(void) {}");
    link_library(scratch, "lib/liba.so", "-Wl,--version-script,new.map", "void f(void) {}");
    app = link_program(scratch, "app", "lib/liba.so", "void f(void); void g(void) { f(); }");
    environment.set("LD_LIBRARY_PATH", at("conda"));
    EXPECT_EQ(verdict("symbol-version-missing"), "error");
    apply_fix("symbol-version-missing");
    EXPECT_EQ(verdict("symbol-version-missing"), "silent");
}

TEST_F(Doctor, AnOpenClFileMustLeadToTheSelectedRocm) {
    add_rocm("rocm-6.3.1", "6.3.1");
    add_library("rocm-6.3.1/lib", "libamdocl64.so");
    add_library("rocm-6.0.0/lib", "libamdocl64.so");
    environment.set("ROCM_PATH", at("rocm-6.3.1"));
    environment.set("PATH", "/usr/bin:/bin");
    environment.set("OCL_ICD_VENDORS", at("vendors"));
    scratch.write("vendors/nvidia.icd", "libnvidia-opencl.so.1\n");
    EXPECT_EQ(verdict("opencl-icd-broken"), "silent");
    for (const char* const release : {"5.0.2", "6.0.0"}) {
        scratch.write("vendors/amdocl64.icd", at(strfmt("rocm-{}/lib/libamdocl64.so\n", release)));
        EXPECT_EQ(verdict("opencl-icd-broken"), "warning") << release;
    }
    apply_fix("opencl-icd-broken");
    EXPECT_EQ(verdict("opencl-icd-broken"), "silent");
}

TEST_F(Doctor, TheDriversWindowIsByReleaseAndASiteCanWidenIt) {
    const auto covers = [&](const Version& rocm) {
        return RocmTables::load(environment).drivers.at({6, 10, 5}).covers(rocm);
    };
    EXPECT_FALSE(covers({6, 0, 3}));
    EXPECT_TRUE(covers({6, 1, 0}));
    EXPECT_TRUE(covers({7, 0, 2}));
    EXPECT_FALSE(covers({7, 1, 0}));

    environment.set("STEPCHECK_DATA_PATH", at("site"));
    scratch.write("site/rocm/ours.toml", "[[driver]]\nmodule = '6.10.5'\nrelease = '6.3'\nuser_space = ['6.0-7.2']\n");
    EXPECT_TRUE(covers({7, 1, 0}));
    scratch.write("site/rocm/ours.toml", "[[driver]]\nmodule = '6.10.5'\nrelease = '6.3'\nuser_space = ['6.0-']\n");
    EXPECT_THAT(refusal([&] { covers({}); }), HasSubstr("ours.toml"));
}

TEST_F(Doctor, AnUnlistedDriverAndATranslatingIommuAreNotes) {
    adjust = [](Software& software) {
        software.kernel->driver = "6.10.5";
        software.rocm->runtime = RocmRelease{{5, 7, 1}, "/opt/rocm"};
        software.kernel->driver_window = DriverWindow{"6.3", {"6.1-7.0"}};
        software.kernel->iommu_translates = true;
    };
    EXPECT_EQ(verdict("driver-unlisted"), "note");
    EXPECT_EQ(verdict("iommu-not-passthrough"), "note");
    hardware.links = {{0, 1, 200000}};
    EXPECT_EQ(verdict("iommu-not-passthrough"), "silent");
}

TEST_F(Doctor, AnOverrideWarnsOnlyWhereItLiesAboutAnInstinct) {
    environment.set("HSA_OVERRIDE_GFX_VERSION", "9.0.10");
    EXPECT_EQ(verdict("gfx-override-set"), "silent");
    environment.set("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    EXPECT_EQ(verdict("gfx-override-set"), "warning");
    for (Gpu& gpu : hardware.gpus) gpu.gfx = "gfx1031";
    EXPECT_EQ(verdict("gfx-override-set"), "note");
}

TEST_F(Doctor, XnackIsANoteOnAnApuAndAWarningWhenMisspelt) {
    EXPECT_EQ(verdict("xnack-off"), "silent");
    hardware.gpus[0].model = "MI300A";
    EXPECT_EQ(verdict("xnack-off"), "note");
    environment.set("HSA_XNACK", "true");
    EXPECT_EQ(verdict("xnack-off"), "warning");
    apply_fix("xnack-off");
    EXPECT_EQ(verdict("xnack-off"), "silent");
}

TEST(Gfx, MatchesProcessorsFeaturesAndGenericTargets) {
    const GfxDevice mi250x{"gfx90a", false, true};
    for (const char* const target : {"gfx90a", "gfx90a:xnack-", "gfx90a:sramecc+:xnack-", "amdgcnspirv"}) {
        EXPECT_TRUE(runs_on(target, mi250x)) << target;
    }
    for (const char* const target :
         {"gfx908", "gfx90a:xnack+", "gfx90a:sramecc-", "gfx9-generic", "gfx9-4-generic", ""}) {
        EXPECT_FALSE(runs_on(target, mi250x)) << target;
    }
    EXPECT_TRUE(runs_on("gfx9-4-generic:xnack+", {"gfx942"}));
    EXPECT_TRUE(runs_on("gfx10-3-generic", {"gfx1031"}));
    EXPECT_TRUE(runs_on("gfx12-5-generic", {"gfx1250"}));
    EXPECT_FALSE(runs_on("gfx12-generic", {"gfx1250"}));
    EXPECT_TRUE(runs_on("gfx11-7-generic", {"gfx1170"}));
    EXPECT_TRUE(runs_on("gfx13-generic", {"gfx1310"}));
    EXPECT_FALSE(runs_on("gfx950", {"gfx942"}));
}

TEST_F(Doctor, AMissingTargetWeighsByWhoseCodeLacksIt) {
    app = link_program(scratch, "app");
    const auto verdict_for = [&](const std::vector<DeviceCode>& code) {
        adjust = [=](Software& software) { software.app->device_code = code; };
        return verdict("gfx-target-missing");
    };
    const BundleGroup right{{"gfx90a", "gfx942"}, 2};
    const BundleGroup wrong{{"gfx950"}, 1};
    using Groups = std::vector<BundleGroup>;
    EXPECT_EQ(verdict_for({{"app", false, Groups{right}}}), "silent");
    EXPECT_EQ(verdict_for({{"libk.so", false, Groups{right, wrong}}}), "silent");
    EXPECT_EQ(verdict_for({{"app", false, unknown("has OpenMP offload code")}}), "silent");
    EXPECT_EQ(verdict_for({{"app", false, Groups{right}}, {"libhipsparselt.so", true, Groups{wrong}}}), "note");
    EXPECT_EQ(verdict_for({{"app", false, Groups{right}}, {"libk.so", false, Groups{wrong}}}), "warning");
    EXPECT_EQ(verdict_for({{"app", false, Groups{right, wrong}}}), "warning");
    EXPECT_EQ(verdict_for({{"libk.so", false, Groups{wrong}}, {"librocblas.so", true, Groups{right}}}), "error");

    EXPECT_EQ(verdict_for({{"app", false, Groups{{{"gfx90a:xnack+"}, 1}}}}), "error");
    apply_fix("gfx-target-missing");
    EXPECT_EQ(verdict("gfx-target-missing"), "silent");

    hardware.gpus.clear();
    environment.set("CRAY_ACCEL_TARGET", "amd_gfx942");
    EXPECT_EQ(verdict("gfx-target-missing"), "warning");
}

}  // namespace
}  // namespace stepcheck::test
