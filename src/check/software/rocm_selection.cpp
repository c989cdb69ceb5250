// One host, on which the environment or a program leads to more than one ROCm.

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/software/rocm_fixes.h"
#include "derive/activity.h"
#include "derive/software.h"
#include "derive/terms.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

bool is_hip_part(const RocmPart& part) { return is_hip(part.name); }

/// The part whose release the program was built for: a wheel's torch, or else the HIP that it asks for by soname.
const RocmPart& leading_part(const std::vector<RocmPart>& parts) {
    for (const std::string_view stem : {std::string_view("libtorch_hip"), hip_stem}) {
        if (const auto* part = find_where(parts, [&](const RocmPart& one) { return one.name.starts_with(stem); }))
            return *part;
    }
    return parts.front();
}

/// The entries of LD_LIBRARY_PATH, as they are written there, through which these parts were found.
std::vector<std::string> entries_leading_to(const NodeClass& node, const std::vector<RocmPart>& parts) {
    return filtered(node.variables.list("LD_LIBRARY_PATH"), [&](const std::string& entry) {
        const std::string directory = entry.substr(0, entry.find_last_not_of('/') + 1);
        return any(parts, [&](const RocmPart& part) { return directory_name(part.path) == directory; });
    });
}

Fix unmixing(const NodeClass& node, const RocmPart& lead, const std::vector<RocmPart>& strays) {
    const Module* const loaded = node.module("rocm");
    const auto is_from_module = [&](const RocmPart& stray) {
        return stray.found_by == FoundBy::library_path && same_series(loaded->release(), stray.release.version);
    };
    if (loaded != nullptr && all(strays, is_from_module)) {
        const Module* const right = rocm_module_for(node, lead.release.version);
        return {right != nullptr ? loading_rocm(node, *right) : Action{Verb::unload, loaded->full_name()}};
    }
    if (any(strays, [](const RocmPart& stray) {
            return stray.found_by == FoundBy::rpath || stray.found_by == FoundBy::preload;
        }))
        return {};
    const std::vector<std::string> entries = entries_leading_to(node, strays);
    if (!entries.empty()) return removing(node, "LD_LIBRARY_PATH", entries);
    if (!is_hip_part(lead) || lead.found_by == FoundBy::library_path) return {};
    return {{Verb::prepend, "LD_LIBRARY_PATH", directory_name(lead.path)}};
}

Verdict two_runtimes_loaded(const NodeClass& node) {
    const auto runtimes_of = [&](int i) {
        return libraries_for(Role::hip, or_empty(node.ranks[i].sighting->libraries));
    };
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return runtimes_of(i).size() > 1; });
    if (ranks.empty()) return loaded_libraries(node, Role::hip).empty() ? Verdict{NotApplicable{}} : Passed{};
    return Finding{.summary = strfmt("{} {} loaded two HIP runtimes", share_of_ranks(node, ranks),
                                     agree(ranks.size(), "has", "have")),
                   .evidence = runtimes_of(ranks.front()),
                   .actions = {{Verb::remark,
                                "build all parts of the program with one ROCm; 'stepcheck doctor --app PROGRAM' shows "
                                "which part loads which"}},
                   .ranks = ranks};
}

Verdict rocm_mixed(const Run& run, const NodeClass& node) {
    if (run.is_observed()) return two_runtimes_loaded(node);
    const std::vector<RocmPart>& parts = node.rocm.parts;
    if (parts.empty() || node.software.side == Side::login) return NotApplicable{};
    const RocmPart& lead = leading_part(parts);
    // A distribution or conda keeps parts of several releases in one prefix, and has made them fit.
    std::vector<RocmPart> strays = parts;
    std::erase_if(strays, [&](const RocmPart& part) {
        const bool is_second_hip = is_hip_part(lead) && is_hip_part(part) && part.name != lead.name;
        return (part.release.prefix == lead.release.prefix && !is_second_hip) ||
               same_series(part.release.version, lead.release.version);
    });
    if (strays.empty()) return Passed{};

    Finding finding;
    finding.summary = strfmt("{} would load parts of ROCm {} and {}", node.app ? node.app->path : "a HIP program",
                             lead.release.version, strays.front().release.version);
    const auto describe = [&](const RocmPart& part) {
        const std::string how = part.found_by == FoundBy::program ? "" : ", found by " + to_string(part.found_by);
        finding.evidence.push_back(strfmt("{} is from {}{}", part.name, to_string(part.release), how));
    };
    describe(lead);
    std::for_each(strays.begin(), strays.end(), describe);
    // A GTL that was built for another ROCm brings a second HIP.
    const std::optional<Gtl>& gtl = node.mpi.gtl;
    const auto is_hip_of_gtl = [&](const RocmPart& part) { return gtl && part.name == hip_soname(gtl->hip_major); };
    if (!any(parts, is_hip_of_gtl) || indices_where(parts, is_hip_part).size() < 2) finding.possible_causes = Ids{};
    if (any(strays, is_hip_part) && indices_where(parts, is_hip_part).size() > 1) {
        finding.evidence.emplace_back("its files need two HIP runtimes, so build them all with one ROCm");
        return finding;
    }
    // HIP 5.2 aborts at its first call on the ROCr of 6.3, though the loader takes it: the soname never changes.
    const auto is_foreign_rocr = [&](const RocmPart& part) {
        return is_rocr(part.name) && hip_abi(part.release.version) != hip_abi(lead.release.version);
    };
    if (is_hip_part(lead) && any(strays, is_foreign_rocr)) finding.severity = Severity::error;
    finding.actions = unmixing(node, lead, strays);
    if (finding.actions.empty())
        finding.evidence.emplace_back("use a complete installation of one release, and build with that");
    return finding;
}

std::string choice_text(const RocmChoice& choice) {
    const bool is_variable = choice.by != ChosenBy::loader && choice.by != ChosenBy::module;
    return strfmt("{}{} selects ROCm {} ({}{})", is_variable ? "" : "the ", choice.by, *choice.version, choice.what,
                  choice.is_default ? ", the system's default" : "");
}

/// The installation behind a choice. A module is known only by its version.
const RocmInstall* install_behind(const NodeClass& node, const RocmChoice& choice) {
    if (!choice.prefix.empty()) return node.rocm.install_at(choice.prefix);
    return find_where(node.rocm.installs,
                      [&](const RocmInstall& install) { return install.version() == choice.version; });
}

/// Two choices that the user made are a conflict. One against the system's default is how a choice is meant to work.
Verdict rocm_selection_conflict(const Run& /*run*/, const NodeClass& node) {
    const auto choices = filtered(node.toolchain.choices, [](const RocmChoice& c) { return c.version.has_value(); });
    const RocmChoice* const meant = find_by(choices, &RocmChoice::is_default, false);
    if (meant == nullptr || choices.size() < 2) return NotApplicable{};
    const auto agrees = [&](const RocmChoice& choice) { return same_series(*choice.version, *meant->version); };
    if (all(choices, agrees)) return Passed{};

    const RocmInstall* const install = install_behind(node, *meant);
    const auto is_deliberate = [&](const RocmChoice& choice) { return !agrees(choice) && !choice.is_default; };
    Finding finding;
    finding.severity = any(choices, is_deliberate) ? Severity::warning : Severity::note;
    finding.summary = "the environment selects more than one ROCm release";
    finding.evidence = mapped(choices, choice_text);
    Ids& causes = finding.possible_causes.emplace(Ids{"amd-rocm-mismatch"});
    if (rocm_module_is_stale(node)) append(causes, {"rocm-version-mismatch", "rocm-path-missing"});
    if (all(choices, [&](const RocmChoice& choice) { return !is_deliberate(choice) || choice.by == ChosenBy::loader; }))
        append(causes, {"rocm-mixed", "module-not-effective"});
    if (install == nullptr || finding.severity == Severity::note) return finding;
    // Putting the right directory first would leave the tools that only the other release has.
    std::vector<std::string> other_tools;
    for (const RocmChoice& choice : choices) {
        if (choice.by == ChosenBy::path && is_deliberate(choice)) other_tools.push_back(directory_name(choice.what));
    }
    finding.actions = selecting_rocm(node, *install);
    if (!other_tools.empty()) append(finding.actions, removing(node, "PATH", other_tools));
    return finding;
}

constexpr const char* use_of_rocminfo = "rocprof and build systems run rocminfo to learn the GPU";

Verdict rocm_tool_unreachable(const Run& /*run*/, const NodeClass& node) {
    if (node.rocm.installs.empty() || node.image) return NotApplicable{};
    std::vector<std::string> hidden;
    std::vector<std::string> directories;
    for (const RocmTool& tool : node.toolchain.tools) {
        if (tool.off_path.empty()) continue;
        hidden.push_back(tool.name);
        directories.push_back(directory_name(tool.off_path));
    }
    // Without a sign that the user wants ROCm in this shell, it is just a module that is not loaded yet.
    const bool is_wanted = any(node.toolchain.choices, [](const RocmChoice& choice) { return !choice.is_default; });
    const auto is_absent_rocminfo = [](const RocmTool& tool) { return tool.name == "rocminfo" && tool.path.empty(); };
    const std::optional<Ids> causes =
        node.rocm.has_stale("PATH") || node.rocm.has_stale("ROCM_PATH") ? std::nullopt : std::optional(Ids{});
    if (hidden.empty() && is_wanted && any(node.toolchain.tools, is_absent_rocminfo)) {
        return Finding{.severity = Severity::note,
                       .summary = "rocminfo is neither on PATH nor in the selected ROCm",
                       .evidence = {use_of_rocminfo},
                       .possible_causes = causes};
    }
    if (hidden.empty()) return Passed{};

    Finding finding{.possible_causes = causes};
    finding.severity =
        is_wanted && (has(hidden, "rocminfo") || has(hidden, "hipcc")) ? Severity::warning : Severity::note;
    finding.summary = strfmt("{} cannot be reached through PATH", join(hidden, ", "));
    directories = sorted_set(directories);
    finding.evidence.push_back("installed in " + join(directories, " and "));
    if (has(hidden, "rocminfo")) finding.evidence.emplace_back(use_of_rocminfo);
    const RocmInstall* const home = find_where(node.rocm.installs, [&](const RocmInstall& install) {
        return directories == std::vector{install.prefix + "/bin"};
    });
    const Module* const module = home != nullptr && home->version() ? rocm_module_for(node, *home->version()) : nullptr;
    if (module != nullptr && node.module("rocm") == nullptr) {
        finding.actions = {loading_rocm(node, *module)};
    } else {
        for (const std::string& directory : directories) finding.actions.push_back({Verb::prepend, "PATH", directory});
    }
    return finding;
}

Verdict opencl_icd_broken(const Run& /*run*/, const NodeClass& node) {
    if (node.toolchain.opencl.empty()) return NotApplicable{};
    const std::vector<OpenClVendor>& vendors = node.toolchain.opencl;
    // Each release installs a file of its own, so one that fits is enough.
    const auto fits = [&](const OpenClVendor& vendor) {
        return !vendor.path.empty() && (!vendor.release || !node.rocm.runtime ||
                                        same_series(vendor.release->version, node.rocm.runtime->version));
    };
    if (any(vendors, fits)) return Passed{};

    const bool uses_opencl = linked(node.app, "libOpenCL") != nullptr;
    Finding finding;
    finding.severity = uses_opencl || node.variables.has("OCL_ICD_VENDORS") ? Severity::warning : Severity::note;
    finding.summary = "OpenCL's vendor file leads to a missing or another ROCm";
    for (const OpenClVendor& vendor : vendors) {
        const std::string state = vendor.path.empty() ? "which is missing" : "of " + to_string(*vendor.release);
        finding.evidence.push_back(strfmt("{} names {}, {}", vendor.file, vendor.library, state));
    }
    if (!node.toolchain.opencl_library.empty()) {
        const std::string library = shell_word(node.toolchain.opencl_library);
        finding.actions = {{Verb::set, "OCL_ICD_VENDORS", "$HOME/.config/opencl-rocm", true},
                           {Verb::run, "mkdir -p \"$OCL_ICD_VENDORS\""},
                           {Verb::run, strfmt("echo {} >\"$OCL_ICD_VENDORS/amdocl64.icd\"", library)}};
    }
    return finding;
}

}  // namespace

std::vector<Check> rocm_selection_checks() {
    using enum Need;
    return {
        {"rocm-mixed", rocm_mixed, {rocm}, {"gtl-rocm-mismatch"}},
        {"rocm-selection-conflict",
         rocm_selection_conflict,
         {shell, toolchain, rocm},
         {"rocm-version-mismatch", "rocm-path-missing", "rocm-mixed", "module-not-effective", "amd-rocm-mismatch"}},
        {"rocm-tool-unreachable",
         rocm_tool_unreachable,
         {shell, toolchain, rocm},
         {"rocm-version-mismatch", "rocm-path-missing"}},
        {"opencl-icd-broken", opencl_icd_broken, {shell, toolchain, rocm}},
    };
}

}  // namespace stepcheck
