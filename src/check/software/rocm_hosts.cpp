// ROCm that is on one host and not on another.

#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/shell_fix.h"
#include "check/wording.h"
#include "derive/software.h"

namespace stepcheck {
namespace {

constexpr const char* compute_shell_line = "srun --pty bash";

/// "node1 has" or "node[1-2] have".
std::string hosts_with_verb(const NodeClass& node, std::string_view singular, std::string_view plural) {
    return strfmt("{} {}", fold_host_list(node.host_names()), node.hosts.size() == 1 ? singular : plural);
}

std::string hosts_have(const NodeClass& node) { return hosts_with_verb(node, "has", "have"); }

std::string holdings_text(const Software& software) {
    const auto names = mapped(installs_under_opt(software), [](const RocmInstall* install) {
        return release_text({*install->version(), install->opt_path});
    });
    return names.empty() ? "no ROCm under /opt" : join(names, ", ");
}

bool holds_release(const Software& software, const Version& version) {
    return any(installs_under_opt(software), [&](const RocmInstall* install) { return install->version() == version; });
}

/// The newest under /opt that the other host has too, or else the host's default, or else its newest.
const RocmInstall* best_replacement(const Software& software, const Software* other) {
    const std::vector<const RocmInstall*> installs = installs_under_opt(software);
    for (auto install = installs.rbegin(); other != nullptr && install != installs.rend(); ++install) {
        if (holds_release(*other, *(*install)->version())) return *install;
    }
    if (software.host_rocm) return install_at(software, software.host_rocm->prefix);
    return installs.empty() ? nullptr : installs.back();
}

std::string loss_from(const Software& software, const std::string& variable) {
    if (variable == "PATH") return "so its hipcc, rocminfo and rocprof are not found";
    if (variable == "LD_PRELOAD") return "so it is not preloaded";
    if (variable != "LD_LIBRARY_PATH") return "and hipcc, CMake and kernels compiled at run time look there";
    return software.rocm ? "so programs get " + release_text(*software.rocm) : "so programs find no HIP runtime";
}

/// The installation under /opt in which the program would find a library that it lost, or null.
const RocmInstall* install_supplying(const Software& software, const std::vector<const Library*>& lost) {
    for (const Library* library : lost) {
        const SpareLibrary* const spare = spare_for(*software.app, library->name);
        for (const RocmInstall* install : installs_under_opt(software)) {
            if (spare != nullptr && spare->directory == install->library_directory) return install;
        }
    }
    return nullptr;
}

/// Selects `replacement`, which may be null, and adds the directories of the lost libraries that lie elsewhere.
FixLines restoring_lines(const Software& software, const RocmInstall* replacement,
                         const std::vector<const Library*>& lost) {
    FixLines lines = replace_stale_lines(software, replacement);
    for (const Library* library : lost) {
        const SpareLibrary* const spare = spare_for(*software.app, library->name);
        if (spare == nullptr || (replacement != nullptr && spare->directory == replacement->library_directory))
            continue;
        const std::string line = prepend_line("LD_LIBRARY_PATH", spare->directory);
        if (!has(lines, line)) lines.push_back(line);
    }
    return lines;
}

/// Names the lost libraries, and those that no change of paths brings back.
void add_lost_libraries(Finding& finding, const Software& software, const std::vector<const Library*>& lost) {
    std::vector<std::string> names;
    std::vector<std::string> nowhere;
    for (const Library* library : lost) {
        names.push_back(library->name);
        if (spare_for(*software.app, library->name) == nullptr) nowhere.push_back(library->name);
    }
    const bool is_fatal = any(lost, [](const Library* library) { return !library->is_optional; });
    finding.severity = is_fatal ? Severity::error : Severity::warning;
    finding.evidence.push_back(
        strfmt("{} cannot {} {}", software.app->path, is_fatal ? "start without" : "load", join(names, ", ")));
    if (!nowhere.empty()) {
        finding.evidence.push_back(
            strfmt("no ROCm on that host has {}, so after the fix build the program again there", join(nowhere, ", ")));
    }
}

/// What the stale paths break, and how to be rid of them.
Finding stale_path_finding(const Software& software, const NodeClass* login) {
    Finding finding;
    std::vector<std::string> variables;
    for (const StalePath& stale : software.stale_paths) {
        if (has(variables, stale.variable)) continue;
        variables.push_back(stale.variable);
        finding.evidence.push_back(
            strfmt("{} has {}, which is missing, {}", stale.variable, stale.path, loss_from(software, stale.variable)));
    }
    const std::vector<const Library*> lost = libraries_lost_with_rocm(software, login);
    if (!lost.empty() && !is_login_side(software)) add_lost_libraries(finding, software, lost);
    const RocmInstall* replacement = install_supplying(software, lost);
    if (replacement == nullptr) replacement = best_replacement(software, login != nullptr ? &login->software : nullptr);
    // A working choice needs no replacement, only the leftovers taken away.
    const bool has_choice = !software.rocm_path_prefix.empty() && lost.empty();
    finding.fix = fix_text(restoring_lines(software, has_choice ? nullptr : replacement, lost));
    return finding;
}

/// Whether the job uses whatever /opt/rocm is on its node, as opposed to a release that it names or brings along.
bool follows_host_rocm(const Software& software) {
    if (!software.host_rocm) return false;
    const std::string rocm_path = variable_of(software, "ROCM_PATH");
    if (!software.rocm_path_prefix.empty()) return rocm_path == "/opt/rocm" || rocm_path == "/opt/rocm/";
    const RocmInstall* const runtime = software.rocm ? install_at(software, software.rocm->prefix) : nullptr;
    if (runtime == nullptr || runtime->layout == RocmLayout::distribution) return true;
    const bool is_named =
        runtime->opt_path != "/opt/rocm" && contains(variable_of(software, "LD_LIBRARY_PATH"), runtime->opt_path + "/");
    return runtime->prefix == software.host_rocm->prefix && !is_named;
}

/// The release that a build or a job in this environment gets.
std::optional<RocmRelease> release_in_use(const Software& software) {
    if (follows_host_rocm(software)) return software.host_rocm;
    const RocmInstall* const named = install_at(software, software.rocm_path_prefix);
    if (named != nullptr && named->version()) return RocmRelease{*named->version(), named->prefix};
    return software.rocm ? std::optional(*software.rocm) : std::nullopt;
}

/// Paths that were right where the job was submitted. Without the login side to ask, another ROCm in their place is
/// the sign of that.
bool has_paths_of_other_host(const Run& run, const Software& software, const NodeClass* login) {
    return any(software.stale_paths, [&](const StalePath& stale) {
        if (login != nullptr) return !has(login->software.stale_paths, stale);
        return is_in_job(run, software) && stale.root.starts_with("/opt/") && !installs_under_opt(software).empty();
    });
}

Finding inherited_paths_finding(const NodeClass& node, const NodeClass* login) {
    const Software& software = node.software;
    Finding finding = stale_path_finding(software, login);
    finding.summary = strfmt("the job inherits paths into {}, but {} {}", software.stale_paths.front().root,
                             hosts_have(node), holdings_text(software));
    if (login != nullptr) {
        finding.evidence.insert(finding.evidence.begin(),
                                strfmt("{} {}", hosts_have(*login), holdings_text(login->software)));
    }
    return finding;
}

/// The program reaches the login node's ROCm without a stale variable: by its RUNPATH, the loader's cache or /opt/rocm.
Finding left_libraries_finding(const NodeClass& node, const NodeClass& login) {
    const Software& software = node.software;
    Finding finding;
    finding.summary = strfmt("{} needs the login node's ROCm, but {} {}", software.app->path, hosts_have(node),
                             holdings_text(software));
    finding.evidence.push_back(strfmt("{} {}", hosts_have(login), holdings_text(login.software)));
    const std::vector<const Library*> lost = libraries_lost_with_rocm(software, &login);
    add_lost_libraries(finding, software, lost);
    const FixLines lines = restoring_lines(software, install_supplying(software, lost), lost);
    finding.fix = lines.empty() ? compute_shell_line : fix_text(lines);
    return finding;
}

/// Selects a release under /opt that the login node has too, or else leads to a shell on a compute node.
void add_common_release_fix(Finding& finding, const Software& software, const Version& there, const Software* login) {
    for (const RocmInstall* install : installs_under_opt(software)) {
        const bool on_both =
            login != nullptr ? holds_release(*login, *install->version()) : install->version() == there;
        if (on_both && install->opt_path != "/opt/rocm") finding.fix = fix_text(select_rocm_lines(software, *install));
    }
    if (!finding.fix.empty()) return;
    finding.evidence.emplace_back(
        "no release under /opt was seen on both, so build against one in a shell on a compute node");
    finding.fix = compute_shell_line;
}

Severity severity_of_gap(const Version& there, const Version& here) {
    return same_series(there, here) ? Severity::note : Severity::warning;
}

Finding login_release_finding(const NodeClass& node, const Version& there, const RocmRelease& here,
                              const Software* login) {
    Finding finding{.severity = severity_of_gap(there, here.version)};
    finding.summary = strfmt("the login node uses ROCm {}, but {} {}", there, hosts_with_verb(node, "uses", "use"),
                             release_text(here));
    finding.evidence.emplace_back(
        hip_abi(there) == hip_abi(here.version)
            ? "programs built on the login node run with other libraries than they were built with"
            : strfmt("programs built on the login node need {}, which that release lacks", hip_soname(hip_abi(there))));
    add_common_release_fix(finding, node.software, there, login);
    return finding;
}

bool share_runtime(const Software& here, const Software& there) {
    return here.rocm && there.rocm && here.rocm->version == there.rocm->version;
}

/// The hosts differ under /opt, but nothing in the environment selects what is there.
Finding login_holdings_finding(const NodeClass& node, const Version& there, const RocmRelease& here,
                               const Software* login) {
    const Software& software = node.software;
    Finding finding{.severity = severity_of_gap(there, here.version)};
    finding.summary = holds_release(software, there)
                          ? strfmt("/opt/rocm is ROCm {} on the login node, but {} on {}", there, here.version,
                                   fold_host_list(node.host_names()))
                          : strfmt("the login node holds ROCm {} under /opt, but {} {}", there,
                                   hosts_with_verb(node, "holds", "hold"), holdings_text(software));
    if (software.rocm) {
        const bool is_shared = login != nullptr && share_runtime(software, *login);
        finding.evidence.push_back(strfmt("with this environment, programs get the HIP runtime of {} {}",
                                          release_text(*software.rocm), is_shared ? "on both" : "in the job"));
    }
    finding.evidence.emplace_back("the difference matters to what is built against the ROCm under /opt, or loads it");
    add_common_release_fix(finding, software, there, login);
    return finding;
}

Verdict against_login_side(const NodeClass& node, const NodeClass& login) {
    const Software& here = node.software;
    const Software& there = login.software;
    if (!there.stale_paths.empty() && here.stale_paths.empty()) return Passed{};  // Set up for the compute node.
    if (const auto ours = release_in_use(here), theirs = release_in_use(there);
        ours && theirs && ours->version != theirs->version) {
        const bool is_selected = !here.rocm_path_prefix.empty() || !share_runtime(here, there);
        return is_selected ? login_release_finding(node, theirs->version, *ours, &there)
                           : login_holdings_finding(node, theirs->version, *ours, &there);
    }
    if (here.rocm && there.rocm && here.rocm->version != there.rocm->version) {
        return login_release_finding(node, there.rocm->version, *here.rocm, &there);
    }
    const std::vector<const RocmInstall*> held = installs_under_opt(here);
    const auto is_shared = [&](const RocmInstall* install) { return holds_release(there, *install->version()); };
    if (!here.rocm_path_prefix.empty() || held.empty() || installs_under_opt(there).empty() || any(held, is_shared))
        return Passed{};
    return login_holdings_finding(node, *installs_under_opt(there).back()->version(),
                                  {*held.back()->version(), held.back()->prefix}, &there);
}

Verdict against_modulefile(const NodeClass& node) {
    if (!follows_host_rocm(node.software)) return Passed{};
    const Fact<Version> there = Version::parse(variable_of(node.software, "STEPCHECK_LOGIN_ROCM"));
    if (!there)
        return NotChecked{
            {"the login node's ROCm is not known: load the stepcheck module there, or run stepcheck doctor --compute"}};
    if (*there == node.software.host_rocm->version) return Passed{};
    const Software& here = node.software;
    const bool is_selected =
        !here.rocm_path_prefix.empty() || (here.rocm && here.rocm->prefix == here.host_rocm->prefix);
    return is_selected ? login_release_finding(node, *there, *here.host_rocm, nullptr)
                       : login_holdings_finding(node, *there, *here.host_rocm, nullptr);
}

Verdict against_submitting_host(const Run& run, const NodeClass& node, const NodeClass* login) {
    if (has_paths_of_other_host(run, node.software, login)) return inherited_paths_finding(node, login);
    if (login == nullptr) return is_in_job(run, node.software) ? against_modulefile(node) : NotApplicable{};
    if (!libraries_left_on_login(node.software, login).empty()) return left_libraries_finding(node, *login);
    return against_login_side(node, *login);
}

std::string stack_text(const Software& software) {
    const std::optional<RocmRelease> used = release_in_use(software);
    std::string text = used ? "ROCm " + to_string(used->version) : "no ROCm";
    if (!used && !software.hip_library.empty()) text = "a ROCm of unknown release, in " + software.hip_library;
    if (software.rocm && (!used || used->version != software.rocm->version)) {
        text += " with the runtime of " + to_string(software.rocm->version);
    }
    return software.driver ? text + ", driver " + *software.driver : text;
}

/// Nodes without GPUs are left out, since those of a mixed job need neither.
std::optional<Finding> odd_nodes_finding(const Run& run) {
    std::map<std::string, std::vector<std::string>> hosts_by_stack;
    std::string usual;
    for (const NodeClass& node : run.classes) {
        if (!node.software.is_probed || is_login_side(node.software) || node.hardware.gpus.empty()) continue;
        const std::string stack = stack_text(node.software);
        append(hosts_by_stack[stack], node.host_names());
        if (usual.empty() || hosts_by_stack[stack].size() > hosts_by_stack[usual].size()) usual = stack;
    }
    if (hosts_by_stack.size() < 2) return std::nullopt;
    Finding finding;
    finding.evidence.push_back(strfmt("{}: {}", fold_host_list(hosts_by_stack[usual]), usual));
    for (const auto& [stack, hosts] : hosts_by_stack) {
        if (stack == usual) continue;
        append(finding.hosts, hosts);
        finding.evidence.push_back(strfmt("{}: {}", fold_host_list(hosts), stack));
    }
    finding.summary =
        strfmt("the ROCm or the driver of {} differs from the rest", counted(count_of(finding.hosts), "node"));
    finding.evidence.emplace_back("tell the helpdesk, and leave them out until then");
    finding.fix = exclusion_fix(run, finding.hosts);
    return finding;
}

Verdict rocm_version_mismatch(const Run& run) {
    const NodeClass* const login = login_node_of(run);
    std::optional<Finding> worst;
    Verdict rest = NotApplicable{};
    for (const NodeClass& node : run.classes) {
        if (&node == login) continue;
        Verdict verdict = node.software.is_probed ? against_submitting_host(run, node, login) : software_unknown();
        if (auto* const finding = std::get_if<Finding>(&verdict)) {
            finding->hosts = node.host_names();
            if (worst && worst->severity == finding->severity) append(worst->hosts, finding->hosts);
            if (!worst || worst->severity < finding->severity) worst = *finding;
        } else if (!std::holds_alternative<NotChecked>(rest)) {
            rest = verdict;
        }
    }
    if (worst && worst->severity != Severity::note) return *worst;
    if (const std::optional<Finding> odd = odd_nodes_finding(run)) return *odd;
    if (worst) return *worst;
    if (login != nullptr && run.classes.size() == 1) return NotChecked{{"no compute node answered"}};
    return rest;
}

Verdict rocm_path_missing(const Run& run, const NodeClass& node) {
    const Software& software = node.software;
    if (!software.is_probed) return software_unknown();
    if (software.stale_paths.empty()) return Passed{};
    Finding finding = stale_path_finding(software, nullptr);
    finding.summary =
        strfmt("the environment points at {}, which is not on this host", software.stale_paths.front().root);
    finding.evidence.push_back("this host has " + holdings_text(software));
    if (!has_paths_of_other_host(run, software, login_node_of(run))) finding.possible_causes = Ids{};
    const bool is_cpu_job = is_in_job(run, software) && node.hardware.gpus.empty() && !software.driver;
    if (is_cpu_job && finding.severity == Severity::warning) finding.severity = Severity::note;
    if (is_login_side(software) && run.classes.size() > 1) {
        finding.severity = Severity::note;
        finding.fix.clear();
    }
    return finding;
}

}  // namespace

std::vector<Check> rocm_hosts_checks() {
    return {
        {.id = "rocm-version-mismatch", .of_run = rocm_version_mismatch},
        {.id = "rocm-path-missing", .of_node = rocm_path_missing, .explained_by = {"rocm-version-mismatch"}},
    };
}

}  // namespace stepcheck
