// The loaded modules, against each other and against what would really run.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/shell_fix.h"
#include "derive/gfx.h"
#include "derive/software.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

/// Modules matter when building, so only `doctor` judges them, and only once under --compute.
bool is_building_shell(const Software& software) { return software.shell && software.shell->side != "compute"; }

Verdict amd_rocm_mismatch(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    const Module* const amd = software.module("amd") != nullptr ? software.module("amd") : software.module("amd-mixed");
    if (!is_building_shell(software) || amd == nullptr) return NotApplicable{};
    const Module* const rocm = software.module("rocm");
    const Module* const partner = rocm_module_for(software, amd->release());
    Finding finding;
    if (rocm != nullptr) {
        if (rocm->release() == amd->release()) return Passed{};
        finding.summary = strfmt("{} and {} are of different releases", amd->full_name(), rocm->full_name());
        finding.evidence.emplace_back(
            "the compiler would build against another release's headers and device libraries");
        finding.fix = partner != nullptr ? load_rocm_line(software, *partner)
                                         : strfmt("module swap {} {}", shell_word(amd->full_name()),
                                                  shell_word(amd->name + "/" + rocm->version));
        return finding;
    }
    // Until CPE 23.12, which came with ROCm 5.7, the amd module was the whole toolkit and set ROCM_PATH itself.
    const Module* const cpe = software.module("cpe");
    const bool is_compiler_only = cpe != nullptr ? cpe->release() >= Version{23, 12} : amd->release() >= Version{5, 7};
    if (!is_compiler_only || software.variables.has("ROCM_PATH")) return Passed{};
    finding.summary = strfmt("{} gives only the compiler, and no rocm module is loaded", amd->full_name());
    finding.evidence.emplace_back("builds will not find HIP's headers and libraries");
    finding.fix = "module load " + shell_word("rocm/" + amd->version);
    return finding;
}

Verdict module_order(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    const Module* const rocm = software.module("rocm");
    if (!is_building_shell(software) || rocm == nullptr) return NotApplicable{};
    const std::string& amd = software.shell->blocked_module;
    if (amd.empty()) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary =
            strfmt("{} declares a conflict with {}, so it and PrgEnv-amd will not load now", amd, rocm->full_name()),
        .evidence = {"if you want AMD's compilers, load them first"},
        .fix = fix_text({"module unload " + shell_word(rocm->full_name()), "module load " + shell_word(amd),
                         "module load " + shell_word(rocm->full_name())}),
    };
}

std::optional<Finding> rocm_module_passed_over(const Software& software) {
    const Module* const rocm = software.module("rocm");
    if (rocm == nullptr || !software.rocm || (!software.shell && !software.app)) return std::nullopt;
    const Version version = rocm->release();
    if (version == Version{} || same_series(version, software.rocm->version)) return std::nullopt;

    Finding finding{.severity = Severity::note};
    finding.summary = strfmt("{} is loaded, but {} would run", rocm->full_name(), release_text(*software.rocm));
    const Library* const hip = software.app && software.app->linkage ? software.app->linkage->find(hip_stem) : nullptr;
    if (hip != nullptr && !hip->found()) return std::nullopt;
    if (hip != nullptr)
        finding.evidence.push_back(strfmt("{} needs {}, found by {}", hip->needed_by, hip->name, hip->found_by));
    // A program that brings its own runtime, or needs another major version, is meant to pass the module by.
    if (hip != nullptr && (is_files_own(hip->found_by) || hip->found_by == FoundBy::dlopen ||
                           hip_abi(version) != hip_abi(software.rocm->version)))
        return finding;
    for (const RocmInstall& install : software.installs) {
        if (install.version() != version || install.hip_library.empty()) continue;
        finding.severity = Severity::warning;
        finding.evidence.push_back(
            strfmt("the module's runtime is in {}, which the loader does not try first", install.library_directory));
        finding.fix = prepend_line("LD_LIBRARY_PATH", install.library_directory);
    }
    return finding;
}

/// Cray's modules leave LD_LIBRARY_PATH alone on purpose, and the system's default is often the one to use.
std::optional<Finding> cray_mpich_passed_over(const Software& software) {
    const Module* const module = software.module("cray-mpich");
    std::string running = software.cray_mpi_library;
    const Library* library = nullptr;
    if (software.app && software.app->linkage) {
        for (const Library& candidate : software.app->linkage->libraries) {
            if (candidate.found() && candidate.path == software.app->mpi_library) library = &candidate;
        }
    }
    if (library != nullptr) running = library->real_path;
    if (module == nullptr || !contains(running, "/mpich/") || contains(running, "/" + module->version + "/"))
        return std::nullopt;

    Finding finding{.severity = Severity::note};
    finding.summary = strfmt("{} is loaded, but {} would run", module->full_name(), running);
    if (library != nullptr && library->found_by == FoundBy::rpath) {
        finding.evidence.emplace_back("the program's RPATH decides, so link it again if you want the module's");
    } else if (software.variables.has("CRAY_LD_LIBRARY_PATH")) {
        finding.evidence.emplace_back(
            "the loader ignores CRAY_LD_LIBRARY_PATH. If you want the module's, run this after the last module load");
        finding.fix = R"(export LD_LIBRARY_PATH="$CRAY_LD_LIBRARY_PATH${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")";
    }
    return finding;
}

Verdict module_not_effective(const Run& run, const NodeClass& node) {
    const Software& software = node.software;
    const bool has_module = software.module("rocm") != nullptr || software.module("cray-mpich") != nullptr;
    if (!has_module || (!software.shell && !software.app) || (is_login_side(software) && run.classes.size() > 1))
        return NotApplicable{};
    std::optional<Finding> rocm = rocm_module_passed_over(software);
    const std::optional<Finding> mpi = cray_mpich_passed_over(software);
    Findings findings;
    if (rocm) {
        if (!rocm_module_is_stale(software)) rocm->possible_causes = {"rocm-mixed", "amd-rocm-mismatch"};
        findings.push_back(*rocm);
    }
    if (mpi) findings.emplace_back(*mpi).possible_causes = Ids{};
    if (!findings.empty()) return findings;
    return Passed{};
}

Verdict module_substituted(const Run& /*run*/, const NodeClass& node) {
    const Module* const rocm = node.software.module("rocm");
    if (rocm == nullptr) return NotApplicable{};
    if (!rocm->stands_for) return Passed{};
    const Version named = Version::parse(rocm->version).value_or(Version{});
    const bool same_abi = hip_abi(named) == hip_abi(*rocm->stands_for);
    const Module* const real = rocm_module_for(node.software, *rocm->stands_for);
    return Finding{
        .severity = same_abi ? Severity::note : Severity::warning,
        .summary = strfmt("{} gives ROCm {}", rocm->full_name(), *rocm->stands_for),
        .evidence = {same_abi ? "name the real version in your scripts"
                              : strfmt("programs built with ROCm {} have to be built again", named.major)},
        .fix = real != nullptr ? load_rocm_line(node.software, *real) : "",
    };
}

/// Those of this node, or of the compute node beside it, or of the site.
std::vector<std::string> processors_to_build_for(const Run& run) {
    for (const NodeClass& node : run.classes) {
        if (!node.hardware.gpus.empty()) return processors_of(node.hardware);
    }
    return run.site.node ? processors_of(*run.site.node) : std::vector<std::string>{};
}

const Module* accelerator_module(const Software& software) {
    const auto module = std::find_if(software.modules.begin(), software.modules.end(),
                                     [](const Module& loaded) { return loaded.name.starts_with("craype-accel-"); });
    return module == software.modules.end() ? nullptr : &*module;
}

Verdict accel_module_missing(const Run& run, const NodeClass& node) {
    const Software& software = node.software;
    const bool has_wrappers = software.variables.has("CRAYPE_VERSION") || software.module("craype") != nullptr;
    if (!is_building_shell(software) || !has_wrappers || software.module("rocm") == nullptr) return NotApplicable{};
    if (accelerator_module(software) != nullptr || software.variables.has("CRAY_ACCEL_TARGET")) return Passed{};
    const std::vector<std::string> processors = processors_to_build_for(run);
    return Finding{
        .severity = Severity::note,
        .summary = "rocm is loaded without a craype-accel module",
        .evidence =
            {"cc, CC and ftn then build no OpenMP offload code, and do not link the library that GPU-aware MPI needs"},
        .fix = processors.empty() ? "module avail craype-accel-amd"
                                  : "module load " + shell_word("craype-accel-amd-" + processors.front()),
    };
}

Verdict accel_module_mismatch(const Run& run, const NodeClass& node) {
    constexpr std::string_view stem = "craype-accel-amd-";
    const Module* const module = accelerator_module(node.software);
    if (!is_building_shell(node.software) || module == nullptr || !module->name.starts_with(stem))
        return NotApplicable{};
    const std::vector<std::string> processors = processors_to_build_for(run);
    if (processors.empty()) return NotChecked{{"this host has no GPU to compare with: try doctor --compute"}};
    if (has(processors, module->name.substr(stem.size()))) return Passed{};
    // A site may have other GPUs than those of its profile.
    const bool is_seen = any(run.classes, [](const NodeClass& other) { return !other.hardware.gpus.empty(); });
    return Finding{
        .severity = is_seen ? Severity::warning : Severity::note,
        .summary = strfmt("{} is loaded, but the GPUs are {}", module->name, join(processors, ", ")),
        .evidence = {"what is built in this shell will not run on them"},
        .fix =
            strfmt("module swap {} {}", shell_word(module->name), shell_word(std::string(stem) + processors.front())),
    };
}

Verdict cce_older_than_rocm(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    const Module* const cce = software.module("cce");
    if (!is_building_shell(software) || cce == nullptr || software.module("rocm") == nullptr) return NotApplicable{};
    const std::optional<int> llvm = software.shell->rocm_llvm;
    if (!llvm) return NotChecked{{"the version of ROCm's LLVM is not known"}};
    if (cce->release().major >= *llvm) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("{} cannot read the bitcode of this ROCm's LLVM {}", cce->full_name(), *llvm),
        .evidence = {strfmt("linking hipcc's relocatable device code with Cray's compilers needs cce {} or later",
                            *llvm)},
        .fix = "module avail cce",
    };
}

Verdict module_not_listed(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    if (!is_building_shell(software) || !software.variables.has("LMOD_VERSION")) return NotApplicable{};
    const Shell& shell = *software.shell;
    if (!shell.unlisted_modules.empty() && software.module("LUMI") != nullptr) {
        return Finding{
            .summary = strfmt("your modules in {} are not on MODULEPATH", shell.unlisted_modules),
            .evidence = {"EBU_USER_PREFIX counts only if it is set before the software stack is loaded"},
            .fix = "module update",
        };
    }
    if (shell.stale_module_cache.empty()) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "Lmod's cache is older than some of your modulefiles, so searches miss them",
        .evidence = {"the cache is in " + shell.stale_module_cache},
        .fix = strfmt("rm {}/spiderT*", shell_word(shell.stale_module_cache)),
    };
}

}  // namespace

std::vector<Check> modules_checks() {
    return {
        {.id = "amd-rocm-mismatch", .of_node = amd_rocm_mismatch},
        {.id = "module-order", .of_node = module_order},
        {.id = "module-not-effective",
         .of_node = module_not_effective,
         .explained_by = {"rocm-version-mismatch", "rocm-path-missing", "rocm-mixed", "amd-rocm-mismatch"}},
        {.id = "module-substituted", .of_node = module_substituted},
        {.id = "accel-module-missing", .of_node = accel_module_missing},
        {.id = "accel-module-mismatch", .of_node = accel_module_mismatch},
        {.id = "cce-older-than-rocm", .of_node = cce_older_than_rocm},
        {.id = "module-not-listed", .of_node = module_not_listed},
    };
}

}  // namespace stepcheck
