// The locale, the limits, and Slurm's variables in a shell.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/shell_fix.h"
#include "check/wording.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

Verdict locale_invalid(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    if (!software.is_probed) return software_unknown();
    if (software.bad_locales.empty()) return Passed{};

    Finding finding;
    finding.severity = software.shell ? Severity::warning : Severity::note;  // It harms builds, and seldom a run.
    const BadLocale& first = software.bad_locales.front();
    finding.summary = strfmt("{}={} names a locale that this host lacks", first.variable, shell_word(first.value));
    FixLines lines;
    for (const BadLocale& bad : software.bad_locales) {
        if (&bad != &first) finding.evidence.push_back(strfmt("so does {}={}", bad.variable, shell_word(bad.value)));
        lines.push_back(bad.replacement.empty() ? "unset " + shell_word(bad.variable)
                                                : export_line(bad.variable, bad.replacement));
    }
    finding.evidence.emplace_back("hipcc, hipify-perl and other Perl programs then print \"Setting locale failed\"");
    finding.evidence.push_back(
        strfmt("{} sends it. To stop that, put \"SetEnv {}={}\" in ~/.ssh/config on your own computer, or take the "
               "SendEnv line out of its /etc/ssh/ssh_config",
               first.value == "UTF-8" ? "The ssh client of macOS" : "Often the ssh client", first.variable,
               first.replacement.empty() ? "C.UTF-8" : first.replacement));
    finding.fix = fix_text(lines);
    return finding;
}

Verdict salloc_on_login_node(const Run& run, const NodeClass& node) {
    const std::string& id = node.software.job_elsewhere;
    if (id.empty() || run.step.launcher != Launcher::none || run.classes.size() > 1) return NotApplicable{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("this shell belongs to job {}, but is not on one of its nodes", id),
        .evidence = {"salloc leaves you on the login node, where rocm-smi finds no driver. Only srun reaches the GPUs"},
        .fix = "srun --pty bash",
    };
}

std::vector<std::string> slurm_names_in(const Shell& shell, bool (*wanted)(const std::string&)) {
    std::vector<std::string> names;
    for (const auto& [name, value] : shell.slurm_variables) {
        if (wanted(name)) names.push_back(name);
    }
    return names;
}

Verdict slurm_job_expired(const Run& /*run*/, const NodeClass& node) {
    const std::optional<Shell>& shell = node.software.shell;
    if (!shell || !shell->job || shell->job->on_its_nodes) return NotApplicable{};
    const ShellJob& held = *shell->job;
    if (!held.is_running) return NotChecked{held.is_running.error()};
    if (*held.is_running) return Passed{};
    const auto names = slurm_names_in(*shell, [](const std::string& name) { return name.starts_with("SLURM_"); });
    return Finding{
        .severity = Severity::error,
        .summary = strfmt("this shell still carries the variables of job {}, which has ended", held.id),
        .evidence = {"srun will try to use that job and fail. Leave the shell that salloc opened, or else"},
        .fix = "unset " + join(mapped(names, shell_word), " "),
    };
}

/// Slurm sets these in a job and srun reads them back. Nobody sets them by hand.
bool is_slurm_output(const std::string& name) {
    static const std::vector<std::string> names{"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES", "SLURM_JOB_NUM_NODES",
                                                "SLURM_TRES_PER_TASK"};
    return has(names, name);
}

Verdict slurm_variables_leftover(const Run& /*run*/, const NodeClass& node) {
    const std::optional<Shell>& shell = node.software.shell;
    if (!shell || shell->job) return NotApplicable{};
    if (shell->slurm_variables.empty()) return Passed{};
    const auto names = slurm_names_in(*shell, [](const std::string&) { return true; });
    const auto settings =
        mapped(shell->slurm_variables, [](const auto& entry) { return entry.first + "=" + shell_word(entry.second); });
    return Finding{
        .severity = any(names, is_slurm_output) ? Severity::warning : Severity::note,
        .summary = "Slurm's variables are set outside a job, and will steer the next one",
        .evidence = {join(settings, " "),
                     "they count as options, and those for sbatch override a script's #SBATCH lines"},
        .fix = "unset " + join(mapped(names, shell_word), " "),
    };
}

Verdict cpus_per_task_conflict(const Run& /*run*/, const NodeClass& node) {
    if (!node.software.shell) return NotApplicable{};
    const Environment& variables = node.software.shell->slurm_variables;
    const std::optional<int> own = variables.number("SLURM_CPUS_PER_TASK");
    const std::optional<int> in_list = tres_cpus(variables);
    if (!own || !in_list) return NotApplicable{};
    if (*own == *in_list) return Passed{};
    const std::string& list = variables.at("SLURM_TRES_PER_TASK");
    return Finding{
        .severity = Severity::error,
        .summary = "srun will not start: two of Slurm's variables disagree on the CPUs for a task",
        .evidence = {strfmt("SLURM_CPUS_PER_TASK={}, but SLURM_TRES_PER_TASK={}", *own, shell_word(list))},
        .fix = "export SLURM_TRES_PER_TASK=" + shell_word(with_tres_cpus(list, *own)),
    };
}

Verdict memlock_low(const Run& /*run*/, const NodeClass& node) {
    constexpr long long enough_kib = 1 << 20;
    const std::optional<LockedMemory>& limit = node.software.locked_memory;
    if (!limit) return NotApplicable{};
    const auto suffices = [](long long kib) { return kib < 0 || kib >= enough_kib; };
    if (suffices(limit->soft)) return Passed{};
    Finding finding;
    finding.summary = strfmt("locked memory is limited to {} KiB on a node with verbs devices", limit->soft);
    finding.evidence.emplace_back("MPI and RCCL lock each buffer that they send, and fail or slow down at the limit");
    if (suffices(limit->hard)) {
        finding.evidence.emplace_back("srun copies the submitting shell's limit, though the node allows more");
        finding.fix = "srun --propagate=NONE stepcheck";
    } else {
        finding.evidence.emplace_back(
            "the hard limit is low too: an administrator must set LimitMEMLOCK=infinity for slurmd");
    }
    return finding;
}

}  // namespace

std::vector<Check> shell_checks() {
    return {
        {.id = "locale-invalid", .of_node = locale_invalid},
        {.id = "slurm-job-expired", .of_node = slurm_job_expired},
        {.id = "salloc-on-login-node", .of_node = salloc_on_login_node, .explained_by = {"slurm-job-expired"}},
        {.id = "slurm-variables-leftover", .of_node = slurm_variables_leftover},
        {.id = "cpus-per-task-conflict",
         .of_node = cpus_per_task_conflict,
         .explained_by = {"slurm-job-expired", "slurm-variables-leftover"}},
        {.id = "memlock-low", .of_node = memlock_low},
    };
}

}  // namespace stepcheck
