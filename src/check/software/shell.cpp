// The locale, the limits, and Slurm's variables in a shell.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

Verdict locale_invalid(const Run& run, const NodeClass& node) {
    const std::vector<BadLocale>& locales = *node.software.bad_locales;
    if (locales.empty()) return Passed{};
    if (node.image && !run.is_shell()) return NotApplicable{};  // Few images have any locale but C.

    Finding finding;
    // It harms builds, and seldom a run.
    finding.severity = run.is_shell() && !node.image ? Severity::warning : Severity::note;
    const BadLocale& first = locales.front();
    finding.summary = strfmt("{}={} names a locale that {} lacks", first.variable, shell_word(first.value),
                             node.image ? "the image" : "this host");
    for (const BadLocale& bad : locales) {
        if (&bad != &first) finding.evidence.push_back(strfmt("so does {}={}", bad.variable, shell_word(bad.value)));
        finding.actions.push_back({bad.replacement.empty() ? Verb::unset : Verb::set, bad.variable, bad.replacement});
    }
    finding.evidence.emplace_back("hipcc, hipify-perl and other Perl programs then print \"Setting locale failed\"");
    if (node.image) return finding;
    finding.evidence.push_back(
        strfmt("{} sends it. To stop that, put \"SetEnv {}={}\" in ~/.ssh/config on your own computer, or take the "
               "SendEnv line out of its /etc/ssh/ssh_config",
               first.value == "UTF-8" ? "The ssh client of macOS" : "Often the ssh client", first.variable,
               first.replacement.empty() ? "C.UTF-8" : first.replacement));
    return finding;
}

Verdict salloc_on_login_node(const Run& run, const NodeClass& /*node*/) {
    const std::string& id = run.step.job_elsewhere;
    if (id.empty() || run.step.launcher != Launcher::none || run.classes.size() > 1) return NotApplicable{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("this shell belongs to job {}, but is not on one of its nodes", id),
        .evidence = {"salloc leaves you on the login node, where rocm-smi finds no driver. Only srun reaches the GPUs"},
        .actions = {{Verb::run, "srun --pty bash"}},
    };
}

Verdict slurm_job_expired(const Run& /*run*/, const NodeClass& node) {
    if (!node.scheduler.job || node.scheduler.job->on_its_nodes) return NotApplicable{};
    const ShellJob& held = *node.scheduler.job;
    if (!held.is_running) return held.is_running.error();
    if (*held.is_running) return Passed{};
    const auto names =
        filtered(node.scheduler.variables.names(), [](const std::string& name) { return name.starts_with("SLURM_"); });
    return Finding{
        .severity = Severity::error,
        .summary = strfmt("this shell still carries the variables of job {}, which has ended", held.id),
        .evidence = {"srun will try to use that job and fail. Leave the shell that salloc opened, or else"},
        .actions = unsetting(names),
    };
}

Verdict slurm_variables_leftover(const Run& /*run*/, const NodeClass& node) {
    if (node.scheduler.job) return NotApplicable{};
    if (node.scheduler.variables.empty()) return Passed{};
    const auto names = node.scheduler.variables.names();
    const auto settings = mapped(node.scheduler.variables,
                                 [](const auto& entry) { return entry.first + "=" + shell_word(entry.second); });
    return Finding{
        .severity = any(names, is_slurm_output) ? Severity::warning : Severity::note,
        .summary = "Slurm's variables are set outside a job, and will steer the next one",
        .evidence = {join(settings, " "),
                     "they count as options, and those for sbatch override a script's #SBATCH lines"},
        .actions = unsetting(names),
    };
}

Verdict cpus_per_task_conflict(const Run& /*run*/, const NodeClass& node) {
    const Environment& variables = node.scheduler.variables;
    const std::optional<int> own = cpus_per_task(variables);
    const std::optional<int> in_list = tres_cpus(variables);
    if (!own || !in_list) return NotApplicable{};
    if (*own == *in_list) return Passed{};
    const std::string& list = variables.at("SLURM_TRES_PER_TASK");
    return Finding{
        .severity = Severity::error,
        .summary = "srun will not start: two of Slurm's variables disagree on the CPUs for a task",
        .evidence = {strfmt("SLURM_CPUS_PER_TASK={}, but SLURM_TRES_PER_TASK={}", *own, shell_word(list))},
        .actions = {{Verb::set, "SLURM_TRES_PER_TASK", with_tres_cpus(list, *own)}},
    };
}

Verdict memlock_low(const Run& /*run*/, const NodeClass& node) {
    constexpr long long enough_kib = 1 << 20;
    const std::optional<LockedMemory>& limit = node.kernel.locked_memory;
    if (!limit) return NotApplicable{};
    const auto suffices = [](long long kib) { return kib < 0 || kib >= enough_kib; };
    if (suffices(limit->soft)) return Passed{};
    Finding finding;
    finding.summary = strfmt("locked memory is limited to {} KiB on a node with verbs devices", limit->soft);
    finding.evidence.emplace_back("MPI and RCCL lock each buffer that they send, and fail or slow down at the limit");
    if (suffices(limit->hard)) {
        finding.evidence.emplace_back("srun copies the submitting shell's limit, though the node allows more");
        finding.actions = {{Verb::run, "srun --propagate=NONE stepcheck"}};
    } else {
        finding.evidence.emplace_back(
            "the hard limit is low too: an administrator must set LimitMEMLOCK=infinity for slurmd");
    }
    return finding;
}

}  // namespace

std::vector<Check> shell_checks() {
    using enum Need;
    return {
        {"locale-invalid", locale_invalid, {locales}},
        {"slurm-job-expired", slurm_job_expired, {shell, scheduler}},
        {"salloc-on-login-node", salloc_on_login_node, {probing}, {"slurm-job-expired"}},
        {"slurm-variables-leftover", slurm_variables_leftover, {shell, scheduler}},
        {"cpus-per-task-conflict",
         cpus_per_task_conflict,
         {shell, scheduler},
         {"slurm-job-expired", "slurm-variables-leftover"}},
        {"memlock-low", memlock_low, {kernel}},
    };
}

}  // namespace stepcheck
