// ROCm that is on one host and not on another.

#include "base/format.h"
#include "base/host_list.h"
#include "check/needs.h"
#include "check/software/rocm_fixes.h"
#include "derive/software.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

const Fix compute_shell{{Verb::run, "srun --pty bash"}};

/// "node1 has" or "node[1-2] have".
std::string hosts_that(const NodeClass& node, const char* one, const char* many) {
    return strfmt("{} {}", fold_host_list(node.host_names()), agree(node.hosts.size(), one, many));
}

std::string holdings_text(const NodeClass& node) {
    const auto names = mapped(node.rocm.under_opt(), [](const RocmInstall& install) {
        return to_string(RocmRelease{*install.version(), install.opt_path});
    });
    return names.empty() ? "no ROCm under /opt" : join(names, ", ");
}

std::string hosts_have(const NodeClass& node) { return hosts_that(node, "has", "have") + " " + holdings_text(node); }

bool holds_release(const NodeClass& node, const std::optional<Version>& version) {
    return any(node.rocm.under_opt(), [&](const RocmInstall& install) { return install.version() == version; });
}

/// The newest under /opt that the login side has too, or else the host's default, or else its newest.
std::optional<RocmInstall> best_replacement(const NodeClass& node, const NodeClass* login) {
    const std::vector<RocmInstall> installs = node.rocm.under_opt();
    for (auto install = installs.rbegin(); login != nullptr && install != installs.rend(); ++install) {
        if (holds_release(*login, install->version())) return *install;
    }
    if (const auto* const usual = node.rocm.install_at(node.rocm.host_default.value_or(RocmRelease{}).prefix))
        return *usual;
    return installs.empty() ? std::nullopt : std::optional(installs.back());
}

std::string loss_from(const Rocm& rocm, const std::string& variable) {
    if (variable == "PATH") return "so its hipcc, rocminfo and rocprof are not found";
    if (variable == "LD_PRELOAD") return "so it is not preloaded";
    if (variable != "LD_LIBRARY_PATH") return "and hipcc, CMake and kernels compiled at run time look there";
    return rocm.runtime ? "so programs get " + to_string(*rocm.runtime) : "so programs find no HIP runtime";
}

/// The installation under /opt in which the program would find a library that it lost.
std::optional<RocmInstall> install_supplying(const NodeClass& node, const std::vector<Library>& lost) {
    for (const Library& library : lost) {
        const SpareLibrary* const spare = spare_for(*node.app, library.name);
        for (const RocmInstall& install : node.rocm.under_opt()) {
            if (spare != nullptr && spare->directory == install.library_directory) return install;
        }
    }
    return std::nullopt;
}

/// Selects `replacement`, and adds the directories of the lost libraries that lie elsewhere.
Fix restoring(const NodeClass& node, const std::optional<RocmInstall>& replacement, const std::vector<Library>& lost) {
    Fix fix = replacing_stale_paths(node, replacement);
    for (const Library& library : lost) {
        const SpareLibrary* const spare = spare_for(*node.app, library.name);
        if (spare == nullptr || (replacement && spare->directory == replacement->library_directory)) continue;
        fix.push_back({Verb::prepend, "LD_LIBRARY_PATH", spare->directory});
    }
    return fix;
}

/// Names the lost libraries, and those that no change of paths brings back.
void add_lost_libraries(Finding& finding, const App& app, const std::vector<Library>& lost) {
    finding.libraries = mapped(lost, [](const Library& library) { return library.name; });
    const bool is_fatal = any(lost, [](const Library& library) { return !library.is_optional; });
    finding.severity = is_fatal ? Severity::error : Severity::warning;
    finding.evidence.push_back(
        strfmt("{} cannot {} {}", app.path, is_fatal ? "start without" : "load", join(finding.libraries, ", ")));
    const auto nowhere = filtered(finding.libraries, [&](const auto& name) { return spare_for(app, name) == nullptr; });
    if (nowhere.empty()) return;
    finding.evidence.push_back(
        strfmt("no ROCm on that host has {}, so after the fix build the program again there", join(nowhere, ", ")));
}

/// What the stale paths break, and how to be rid of them.
Finding stale_path_finding(const NodeClass& node, const NodeClass* login) {
    Finding finding;
    for (const StalePath& stale : node.rocm.stale_paths) {
        if (find_by(node.rocm.stale_paths, &StalePath::variable, stale.variable) != &stale) continue;
        finding.evidence.push_back(strfmt("{} has {}, which is missing, {}", stale.variable, stale.path,
                                          loss_from(node.rocm, stale.variable)));
    }
    const std::vector<Library> lost = libraries_lost_with_rocm(node, login);
    if (!lost.empty() && node.software.side != Side::login) add_lost_libraries(finding, *node.app, lost);
    std::optional<RocmInstall> replacement = install_supplying(node, lost);
    // A working choice needs no replacement, only the leftovers taken away.
    const bool has_choice = !node.rocm.rocm_path_prefix.empty() && lost.empty();
    if (!replacement && !has_choice) replacement = best_replacement(node, login);
    finding.actions = restoring(node, replacement, lost);
    return finding;
}

/// Paths that were right where the job was submitted. Without the login side to ask, another ROCm in their place is
/// the sign of that.
bool has_paths_of_other_host(const Run& run, const NodeClass& node) {
    return !node.image && any(node.rocm.stale_paths, [&](const StalePath& stale) {
        if (run.login() != nullptr) return !has(run.login()->rocm.stale_paths, stale);
        return is_in_job(run, node) && stale.root.starts_with("/opt/") && !node.rocm.under_opt().empty();
    });
}

Finding inherited_paths_finding(const NodeClass& node, const NodeClass* login) {
    Finding finding = stale_path_finding(node, login);
    finding.summary =
        strfmt("the job inherits paths into {}, but {}", node.rocm.stale_paths.front().root, hosts_have(node));
    if (login != nullptr) finding.evidence.insert(finding.evidence.begin(), hosts_have(*login));
    return finding;
}

/// The program reaches the login node's ROCm without a stale variable: by its RUNPATH, the loader's cache or /opt/rocm.
Finding left_libraries_finding(const NodeClass& node, const NodeClass& login) {
    Finding finding{.summary = strfmt("{} needs the login node's ROCm, but {}", node.app->path, hosts_have(node)),
                    .evidence = {hosts_have(login)}};
    const std::vector<Library> lost = libraries_lost_with_rocm(node, &login);
    add_lost_libraries(finding, *node.app, lost);
    finding.actions = restoring(node, install_supplying(node, lost), lost);
    if (finding.actions.empty()) finding.actions = compute_shell;
    return finding;
}

/// Selects a release under /opt that the login node has too, or else leads to a shell on a compute node.
void add_common_release_fix(Finding& finding, const NodeClass& node, const Version& there, const NodeClass* login) {
    for (const RocmInstall& install : node.rocm.under_opt()) {
        const bool on_both = login != nullptr ? holds_release(*login, install.version()) : install.version() == there;
        if (on_both && install.opt_path != "/opt/rocm") finding.actions = selecting_rocm(node, install);
    }
    if (!finding.actions.empty()) return;
    finding.evidence.emplace_back(
        "no release under /opt was seen on both, so build against one in a shell on a compute node");
    finding.actions = compute_shell;
}

Severity severity_of_gap(const Version& there, const Version& here) {
    return same_series(there, here) ? Severity::note : Severity::warning;
}

Finding login_release_finding(const NodeClass& node, const Version& there, const RocmRelease& here,
                              const NodeClass* login) {
    Finding finding{.severity = severity_of_gap(there, here.version)};
    finding.summary = strfmt("the login node uses ROCm {}, but {} {}", there, hosts_that(node, "uses", "use"), here);
    finding.evidence.emplace_back(
        hip_abi(there) == hip_abi(here.version)
            ? "programs built on the login node run with other libraries than they were built with"
            : strfmt("programs built on the login node need {}, which that release lacks", hip_soname(hip_abi(there))));
    add_common_release_fix(finding, node, there, login);
    return finding;
}

bool share_runtime(const Rocm& here, const Rocm& there) {
    return here.runtime && there.runtime && here.runtime->version == there.runtime->version;
}

/// The hosts differ under /opt, but nothing in the environment selects what is there.
Finding login_holdings_finding(const NodeClass& node, const Version& there, const RocmRelease& here,
                               const NodeClass* login) {
    Finding finding{.severity = severity_of_gap(there, here.version)};
    finding.summary = holds_release(node, there) ? strfmt("/opt/rocm is ROCm {} on the login node, but {} on {}", there,
                                                          here.version, fold_host_list(node.host_names()))
                                                 : strfmt("the login node holds ROCm {} under /opt, but {} {}", there,
                                                          hosts_that(node, "holds", "hold"), holdings_text(node));
    if (node.rocm.runtime) {
        const bool is_shared = login != nullptr && share_runtime(node.rocm, login->rocm);
        finding.evidence.push_back(strfmt("with this environment, programs get the HIP runtime of {} {}",
                                          *node.rocm.runtime, is_shared ? "on both" : "in the job"));
    }
    finding.evidence.emplace_back("the difference matters to what is built against the ROCm under /opt, or loads it");
    add_common_release_fix(finding, node, there, login);
    return finding;
}

Verdict against_login_side(const NodeClass& node, const NodeClass& login) {
    const Rocm& here = node.rocm;
    const Rocm& there = login.rocm;
    if (!there.stale_paths.empty() && here.stale_paths.empty()) return Passed{};  // Set up for the compute node.
    if (const auto ours = here.in_use(node.variables), theirs = there.in_use(login.variables);
        ours && theirs && ours->version != theirs->version) {
        const bool is_selected = !here.rocm_path_prefix.empty() || !share_runtime(here, there);
        return (is_selected ? login_release_finding : login_holdings_finding)(node, theirs->version, *ours, &login);
    }
    if (here.runtime && there.runtime && !share_runtime(here, there))
        return login_release_finding(node, there.runtime->version, *here.runtime, &login);
    const std::vector<RocmInstall> held = here.under_opt();
    const auto is_shared = [&](const RocmInstall& install) { return holds_release(login, install.version()); };
    if (!here.rocm_path_prefix.empty() || held.empty() || there.under_opt().empty() || any(held, is_shared))
        return Passed{};
    return login_holdings_finding(node, *there.under_opt().back().version(),
                                  {*held.back().version(), held.back().prefix}, &login);
}

Verdict against_modulefile(const NodeClass& node) {
    const Rocm& here = node.rocm;
    if (!here.follows_host(node.variables)) return Passed{};
    const Fact<Version> there = Version::parse(node.variables.text("STEPCHECK_LOGIN_ROCM"));
    if (!there)
        return NotChecked{
            "the login node's ROCm is not known: load the stepcheck module there, or run stepcheck doctor --compute"};
    if (*there == here.host_default->version) return Passed{};
    const bool is_selected =
        !here.rocm_path_prefix.empty() || (here.runtime && here.runtime->prefix == here.host_default->prefix);
    return (is_selected ? login_release_finding : login_holdings_finding)(node, *there, *here.host_default, nullptr);
}

Verdict against_submitting_host(const Run& run, const NodeClass& node) {
    const NodeClass* const login = run.login();
    if (node.image) return NotApplicable{};  // It brings the same ROCm to every host.
    if (&node == login)
        return run.classes.size() == 1 ? Verdict{NotChecked{"no compute node answered"}} : NotApplicable{};
    if (login != nullptr && !login->software.rocm) return login->software.rocm.error();
    if (has_paths_of_other_host(run, node)) return inherited_paths_finding(node, login);
    if (login == nullptr) return is_in_job(run, node) ? against_modulefile(node) : NotApplicable{};
    if (!libraries_left_on_login(node, login).empty()) return left_libraries_finding(node, *login);
    return against_login_side(node, *login);
}

std::string stack_text(const NodeClass& node) {
    const Rocm& rocm = node.rocm;
    const std::optional<RocmRelease> used = rocm.in_use(node.variables);
    std::string text = used ? "ROCm " + to_string(used->version) : "no ROCm";
    if (!used && !rocm.hip_library.empty()) text = "a ROCm of unknown release, in " + rocm.hip_library;
    if (rocm.runtime && (!used || used->version != rocm.runtime->version))
        text += " with the runtime of " + to_string(rocm.runtime->version);
    return node.kernel.driver ? text + ", driver " + *node.kernel.driver : text;
}

/// Nodes without GPUs are left out, since those of a mixed job need neither.
Verdict among_compute_nodes(const Run& run) {
    const auto counts = [](const NodeClass& node) {
        return node.software.rocm && node.software.side != Side::login && !node.hardware.gpus.empty();
    };
    std::map<std::string, std::vector<std::string>> hosts_by_stack;
    for (const NodeClass& node : run.classes) {
        if (counts(node)) append(hosts_by_stack[stack_text(node)], node.host_names());
    }
    if (hosts_by_stack.size() < 2) return NotApplicable{};
    const std::string usual = usual_values(run, counts, stack_text, false).at(true);
    Finding finding{.evidence = {strfmt("{}: {}", fold_host_list(hosts_by_stack[usual]), usual)}};
    hosts_by_stack.erase(usual);
    for (const auto& [stack, hosts] : hosts_by_stack) {
        append(finding.hosts, hosts);
        finding.evidence.push_back(strfmt("{}: {}", fold_host_list(hosts), stack));
    }
    finding.summary =
        strfmt("the ROCm or the driver of {} differs from the rest", counted(count_of(finding.hosts), "node"));
    finding.evidence.emplace_back("tell the helpdesk, and leave them out until then");
    finding.actions = excluding(run.step, finding.hosts);
    return finding;
}

Verdict rocm_path_missing(const Run& run, const NodeClass& node) {
    if (node.rocm.stale_paths.empty()) return Passed{};
    // The variables of the host's rocm module come along, and programs in the image load its own runtime all the same.
    if (node.image) return NotApplicable{};
    Finding finding = stale_path_finding(node, nullptr);
    finding.summary =
        strfmt("the environment points at {}, which is not on this host", node.rocm.stale_paths.front().root);
    finding.evidence.push_back("this host has " + holdings_text(node));
    if (!has_paths_of_other_host(run, node)) finding.possible_causes = Ids{};
    const bool is_cpu_job = is_in_job(run, node) && node.hardware.gpus.empty() && !node.kernel.driver;
    if (is_cpu_job && finding.severity == Severity::warning) finding.severity = Severity::note;
    if (!applies({Need::running}, run, node)) {
        finding.severity = Severity::note;
        finding.actions.clear();
    }
    return finding;
}

}  // namespace

std::vector<Check> rocm_hosts_checks() {
    using enum Need;
    return {
        {"rocm-version-mismatch", against_submitting_host, {rocm, variables}, {}, among_compute_nodes},
        {"rocm-path-missing", rocm_path_missing, {rocm, variables}, {"rocm-version-mismatch"}},
    };
}

}  // namespace stepcheck
