// The loaded modules, against each other and against what would really run.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/needs.h"
#include "check/software/rocm_fixes.h"
#include "derive/gfx.h"
#include "derive/software.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

Verdict amd_rocm_mismatch(const Run& /*run*/, const NodeClass& node) {
    const Module* const amd = node.module("amd") != nullptr ? node.module("amd") : node.module("amd-mixed");
    if (amd == nullptr) return NotApplicable{};
    const Module* const rocm = node.module("rocm");
    const Module* const partner = rocm_module_for(node, amd->release());
    Finding finding;
    if (rocm != nullptr) {
        if (rocm->release() == amd->release()) return Passed{};
        finding.summary = strfmt("{} and {} are of different releases", amd->full_name(), rocm->full_name());
        finding.evidence.emplace_back(
            "the compiler would build against another release's headers and device libraries");
        finding.actions = {partner != nullptr ? loading_rocm(node, *partner)
                                              : Action{Verb::swap, amd->full_name(), amd->name + "/" + rocm->version}};
        return finding;
    }
    // Until CPE 23.12, which came with ROCm 5.7, the amd module was the whole toolkit and set ROCM_PATH itself.
    const Module* const cpe = node.module("cpe");
    const bool is_compiler_only = cpe != nullptr ? cpe->release() >= Version{23, 12} : amd->release() >= Version{5, 7};
    if (!is_compiler_only || node.variables.has("ROCM_PATH")) return Passed{};
    finding.summary = strfmt("{} gives only the compiler, and no rocm module is loaded", amd->full_name());
    finding.evidence.emplace_back("builds will not find HIP's headers and libraries");
    finding.actions = {{Verb::load, "rocm/" + amd->version}};
    return finding;
}

Verdict module_order(const Run& /*run*/, const NodeClass& node) {
    const Module* const rocm = node.module("rocm");
    if (rocm == nullptr) return NotApplicable{};
    const std::string amd = blocked_amd_module(node);
    if (amd.empty()) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary =
            strfmt("{} declares a conflict with {}, so it and PrgEnv-amd will not load now", amd, rocm->full_name()),
        .evidence = {"if you want AMD's compilers, load them first"},
        .actions = {{Verb::unload, rocm->full_name()}, {Verb::load, amd}, {Verb::load, rocm->full_name()}},
    };
}

std::optional<Finding> rocm_module_passed_over(const NodeClass& node) {
    const Module* const rocm = node.module("rocm");
    if (rocm == nullptr || !node.rocm.runtime) return std::nullopt;
    const Version version = rocm->release();
    if (version == Version{} || same_series(version, node.rocm.runtime->version)) return std::nullopt;

    Finding finding{.severity = Severity::note};
    finding.summary = strfmt("{} is loaded, but {} would run", rocm->full_name(), to_string(*node.rocm.runtime));
    const Library* const hip = linked(node.app, hip_stem);
    if (hip != nullptr && !hip->found()) return std::nullopt;
    if (hip != nullptr)
        finding.evidence.push_back(strfmt("{} needs {}, found by {}", hip->needed_by, hip->name, hip->found_by));
    // A program that brings its own runtime, or needs another major version, is meant to pass the module by.
    if (hip != nullptr && (is_files_own(hip->found_by) || hip->found_by == FoundBy::dlopen ||
                           hip_abi(version) != hip_abi(node.rocm.runtime->version)))
        return finding;
    for (const RocmInstall& install : node.rocm.installs) {
        if (install.version() != version || install.hip_library.empty()) continue;
        finding.severity = Severity::warning;
        finding.evidence.push_back(
            strfmt("the module's runtime is in {}, which the loader does not try first", install.library_directory));
        finding.actions = {{Verb::prepend, "LD_LIBRARY_PATH", install.library_directory}};
    }
    return finding;
}

/// Cray's modules leave LD_LIBRARY_PATH alone on purpose, and the system's default is often the one to use.
std::optional<Finding> cray_mpich_passed_over(const NodeClass& node) {
    const Module* const module = node.module("cray-mpich");
    std::string running = node.module_files.cray_mpi_library;
    const bool has_mpi = node.app && !node.app->mpi_library.empty();
    const Library* const library =
        has_mpi ? find_by(or_empty(node.app->linkage).libraries, &Library::path, node.app->mpi_library) : nullptr;
    if (library != nullptr) running = library->real_path;
    if (module == nullptr || !contains(running, "/mpich/") || contains(running, "/" + module->version + "/"))
        return std::nullopt;

    Finding finding{.severity = Severity::note};
    finding.summary = strfmt("{} is loaded, but {} would run", module->full_name(), running);
    if (library != nullptr && library->found_by == FoundBy::rpath) {
        finding.evidence.emplace_back("the program's RPATH decides, so link it again if you want the module's");
    } else if (node.variables.has("CRAY_LD_LIBRARY_PATH")) {
        finding.evidence.emplace_back(
            "the loader ignores CRAY_LD_LIBRARY_PATH. If you want the module's, run this after the last module load");
        finding.actions = {{Verb::prepend, "LD_LIBRARY_PATH", "$CRAY_LD_LIBRARY_PATH", true}};
    }
    return finding;
}

Verdict module_not_effective(const Run& run, const NodeClass& node) {
    const bool has_module = node.module("rocm") != nullptr || node.module("cray-mpich") != nullptr;
    if (!has_module || (!run.is_shell() && !node.app)) return NotApplicable{};
    std::optional<Finding> rocm = rocm_module_passed_over(node);
    const std::optional<Finding> mpi = cray_mpich_passed_over(node);
    Findings findings;
    if (rocm) {
        if (!rocm_module_is_stale(node)) rocm->possible_causes = {"rocm-mixed", "amd-rocm-mismatch"};
        findings.push_back(*rocm);
    }
    if (mpi) findings.emplace_back(*mpi).possible_causes = Ids{};
    if (!findings.empty() || node.app) return findings;
    return passed_unless(first_gap({Need::module_files}, node));
}

Verdict module_substituted(const Run& /*run*/, const NodeClass& node) {
    const Module* const rocm = node.module("rocm");
    if (rocm == nullptr) return NotApplicable{};
    if (!rocm->stands_for) return Passed{};
    const Version named = Version::parse(rocm->version).value_or(Version{});
    const bool same_abi = hip_abi(named) == hip_abi(*rocm->stands_for);
    const Module* const real = rocm_module_for(node, *rocm->stands_for);
    return Finding{
        .severity = same_abi ? Severity::note : Severity::warning,
        .summary = strfmt("{} gives ROCm {}", rocm->full_name(), *rocm->stands_for),
        .evidence = {same_abi ? "name the real version in your scripts"
                              : strfmt("programs built with ROCm {} have to be built again", named.major)},
        .actions = real != nullptr ? Fix{loading_rocm(node, *real)} : Fix{},
    };
}

/// Those of this node, or of the compute node beside it, or of the site.
std::vector<std::string> processors_to_build_for(const Run& run) {
    for (const NodeClass& node : run.classes) {
        if (!node.hardware.gpus.empty()) return processors_of(node.hardware);
    }
    return run.site.node ? processors_of(*run.site.node) : std::vector<std::string>{};
}

const Module* accelerator_module(const NodeClass& node) {
    return find_where(node.modules, [](const Module& loaded) { return loaded.name.starts_with("craype-accel-"); });
}

Verdict accel_module_missing(const Run& run, const NodeClass& node) {
    const bool has_wrappers = node.variables.has("CRAYPE_VERSION") || node.module("craype") != nullptr;
    if (!has_wrappers || node.module("rocm") == nullptr) return NotApplicable{};
    if (accelerator_module(node) != nullptr || node.variables.has("CRAY_ACCEL_TARGET")) return Passed{};
    const std::vector<std::string> processors = processors_to_build_for(run);
    return Finding{
        .severity = Severity::note,
        .summary = "rocm is loaded without a craype-accel module",
        .evidence =
            {"cc, CC and ftn then build no OpenMP offload code, and do not link the library that GPU-aware MPI needs"},
        .actions = {processors.empty() ? Action{Verb::run, "module avail craype-accel-amd"}
                                       : Action{Verb::load, accel_module_for(processors.front())}},
    };
}

Verdict accel_module_mismatch(const Run& run, const NodeClass& node) {
    const std::string stem = accel_module_for("");
    const Module* const module = accelerator_module(node);
    if (module == nullptr || !module->name.starts_with(stem)) return NotApplicable{};
    const std::vector<std::string> processors = processors_to_build_for(run);
    if (processors.empty()) return NotChecked{"this host has no GPU to compare with: try doctor --compute"};
    if (has(processors, module->name.substr(stem.size()))) return Passed{};
    // A site may have other GPUs than those of its profile.
    const bool is_seen = any(run.classes, [](const NodeClass& other) { return !other.hardware.gpus.empty(); });
    return Finding{
        .severity = is_seen ? Severity::warning : Severity::note,
        .summary = strfmt("{} is loaded, but the GPUs are {}", module->name, join(processors, ", ")),
        .evidence = {"what is built in this shell will not run on them"},
        .actions = {{Verb::swap, module->name, accel_module_for(processors.front())}},
    };
}

Verdict cce_older_than_rocm(const Run& /*run*/, const NodeClass& node) {
    const Module* const cce = node.module("cce");
    if (cce == nullptr || node.module("rocm") == nullptr) return NotApplicable{};
    const std::optional<int> llvm = node.toolchain.llvm;
    if (!llvm) return NotChecked{"the version of ROCm's LLVM is not known"};
    if (cce->release().major >= *llvm) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("{} cannot read the bitcode of this ROCm's LLVM {}", cce->full_name(), *llvm),
        .evidence = {strfmt("linking hipcc's relocatable device code with Cray's compilers needs cce {} or later",
                            *llvm)},
        .actions = {{Verb::run, "module avail cce"}},
    };
}

Verdict module_not_listed(const Run& /*run*/, const NodeClass& node) {
    if (!node.variables.has("LMOD_VERSION")) return NotApplicable{};
    if (!node.module_files.unlisted_directory.empty() && node.module("LUMI") != nullptr) {
        return Finding{
            .summary = strfmt("your modules in {} are not on MODULEPATH", node.module_files.unlisted_directory),
            .evidence = {"EBU_USER_PREFIX counts only if it is set before the software stack is loaded"},
            .actions = {{Verb::run, "module update"}},
        };
    }
    if (node.module_files.stale_cache.empty()) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "Lmod's cache is older than some of your modulefiles, so searches miss them",
        .evidence = {"the cache is in " + node.module_files.stale_cache},
        .actions = {{Verb::run, strfmt("rm {}/spiderT*", shell_word(node.module_files.stale_cache))}},
    };
}

}  // namespace

std::vector<Check> modules_checks() {
    using enum Need;
    return {
        {"amd-rocm-mismatch", amd_rocm_mismatch, {building, modules, variables}},
        {"module-order", module_order, {building, modules, module_files}},
        {"module-not-effective",
         module_not_effective,
         {running, modules, rocm},
         {"rocm-version-mismatch", "rocm-path-missing", "rocm-mixed", "amd-rocm-mismatch"}},
        {"module-substituted", module_substituted, {modules}},
        {"accel-module-missing", accel_module_missing, {building, modules, variables}},
        {"accel-module-mismatch", accel_module_mismatch, {building, modules}},
        {"cce-older-than-rocm", cce_older_than_rocm, {building, modules, toolchain}},
        {"module-not-listed", module_not_listed, {building, modules, variables, module_files}},
    };
}

}  // namespace stepcheck
