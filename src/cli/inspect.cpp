#include "cli/inspect.h"

#include <unistd.h>

#include "base/format.h"
#include "cli/present.h"
#include "cli/request.h"
#include "cli/user_files.h"
#include "gather/in_time.h"
#include "probe/process/scheduler.h"
#include "probe/software/modules.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Only these make a verdict or a fix depend on Slurm's release.
bool slurm_version_matters(const Snapshot& snapshot) {
    return snapshot.step.launcher == Launcher::srun && any(snapshot.layouts, [](const Layout& layout) {
               const Rank& rank = layout.ranks.front();
               return !rank.denied_gcds.empty() || cpus_per_task(rank.variables) > rank.cpus.size();
           });
}

/// A healthy step does not trouble the controller.
bool needs_another_srun(const Snapshot& snapshot) {
    return snapshot.step.launcher == Launcher::srun && !snapshot.step.made_own_allocation &&
           any(judge(derive_run(snapshot)).findings, [](const Finding& finding) { return finding.is_of_binding; });
}

/// Where each task of a node has started the same torchrun, the first speaks for all.
bool repeats_another_launch(const Snapshot& snapshot, const Environment& environment) {
    return snapshot.step.enclosing_tasks > 1 && environment.number("SLURM_LOCALID") > 0 &&
           judge(derive_run(snapshot)).find("torchrun-repeated") != nullptr;
}

/// MODULEPATH is on a shared file system, which thousands of nodes should not be made to list.
void add_rocm_modules(Snapshot& snapshot, const Environment& environment, const Deadline& deadline) {
    if (environment.text("MODULEPATH").empty() || snapshot.software.front().image) return;
    const auto modules = in_time(deadline, [&] { return available_modules({environment}, "rocm"); });
    for (Software& software : snapshot.software)
        software.rocm_modules = modules.map_error(
            [](const WorkerFailure& failure) { return Unknown{"the search for them " + failure.how}; });
}

/// Says where the snapshots of several nodes go, unless the name says so itself.
void announce_directory(const Invocation& invocation) {
    const std::string path = invocation.text("save").value_or("/");
    if (path.ends_with('/') || path.starts_with("/dev/")) return;
    invocation.warn(strfmt("the nodes report on their own, so {} is a directory with a file for each", path));
}

/// For one of many nodes that could not be gathered. What all nodes have is left to the first.
int report_faults(Snapshot& snapshot, const Invocation& invocation, Voice voice, const Schedule& schedule) {
    snapshot.site = chosen_site(invocation, schedule.report_file(), false);
    save_if_asked(snapshot, invocation, true, schedule);
    const Assessment assessment = judge(derive_run(snapshot), ignored_ids(invocation));
    const Finding* const fault = find_where(assessment.findings, [](const Finding& finding) {
        return finding.severity == Severity::error && !finding.is_contagious;
    });
    if (fault != nullptr && voice == Voice::faults_only) {
        invocation.warn(strfmt("{}: error[{}]: {}{}", snapshot.hosts.front().name, fault->id, fault->summary,
                               fault->ranks.empty() ? "" : strfmt(" (rank {})", number_ranges(fault->ranks))));
    }
    return fault != nullptr ? 1 : 0;
}

}  // namespace

std::vector<Option> probe_options() {
    return {
        {"app", "PROGRAM", "Judge the libraries that this program would load; it is never run"},
        save_option(),
        {"timeout", "SECONDS", "End within this time, whatever hangs (default 120, and more in a large job)"},
    };
}

Option image_option() {
    return {"image", "FILE", "Look inside this Apptainer or Singularity image; this runs the image"};
}

StepOptions step_options(const Invocation& invocation) {
    ignored_ids(invocation);  // A mistyped id is refused before the step takes any time.
    const Task task = read_task({invocation.environment});
    // Flux ends a job 30 s after its first task, and without MPI the healthy nodes do not wait for the others.
    const bool hurried = task.launcher == Launcher::flux && invocation.has("no-mpi");
    StepOptions options{task, describe_step(invocation.environment, task, invocation.program_name),
                        invocation.seconds("timeout").value_or(hurried ? Seconds{40} : default_timeout(task.size))};
    options.step.device = chosen_device(invocation);
    options.app = invocation.text("app");
    options.image = invocation.text("image");
    options.uses_mpi = !invocation.has("no-mpi");
    options.wants_instants = chosen_format(invocation) != "table" || invocation.has("save");
    options.every_node_speaks = invocation.has("no-mpi") || prints_thread_lines(invocation);
    // With several nodes, a directory may be there only on the one that writes.
    options.check_input = [&invocation, is_writer = options.step.nodes == 1, schedule = options.schedule] {
        check_user_files(invocation, is_writer, schedule.input());
    };
    return options;
}

int inspect_step(const Invocation& invocation, const StepOptions& options) {
    const Schedule& schedule = options.schedule;
    constexpr Seconds patience{2};
    return run_step(invocation.environment, invocation.cpus, options, [&](Snapshot& snapshot, Voice voice) {
        const int node = options.task.node_index;
        if (node < most_nodes_to_speak)
            add_rocm_modules(snapshot, invocation.environment, schedule.report_file().within(patience));
        if (repeats_another_launch(snapshot, invocation.environment)) voice = Voice::silent;
        if (voice != Voice::full) return report_faults(snapshot, invocation, voice, schedule);
        if (node == 0 && slurm_version_matters(snapshot)) {
            snapshot.step.slurm = read_slurm_version(invocation.environment, schedule.report_file().within(patience));
        }
        if (node < most_nodes_to_speak && needs_another_srun(snapshot)) {
            const Deadline deadline = schedule.report_file().within(patience);
            snapshot.step = in_time(deadline, [&] {
                                ask_about_step(snapshot.step, {invocation.environment}, deadline);
                                return snapshot.step;
                            }).value_or(snapshot.step);
        }
        if (node == 0 && !snapshot.step.why_apart.empty()) {
            invocation.warn(
                strfmt("the nodes report on their own, and only the first {}: there is no MPI, and {}. Set "
                       "STEPCHECK_GATHER_DIR to a directory that all nodes can write",
                       most_nodes_to_speak, snapshot.step.why_apart));
        }
        if (node == 0 && !snapshot.step.whole_job) announce_directory(invocation);
        return present_live(snapshot, invocation, !snapshot.step.whole_job, schedule);
    });
}

Snapshot inspect_shell(const Invocation& invocation, StepOptions options) {
    options.task = read_task({});
    options.step = describe_step(invocation.environment, options.task, invocation.program_name);
    options.origin = Origin::shell;
    options.wants_instants = false;
    Snapshot own;
    run_step(invocation.environment, invocation.cpus, options, [&](Snapshot& snapshot, Voice /*voice*/) {
        own = std::move(snapshot);
        return 0;
    });
    return own;
}

int present_shell(Snapshot& snapshot, const Invocation& invocation, const StepOptions& options) {
    const bool is_one_of_many = options.step.nodes != 1;
    if (is_one_of_many && options.task.rank == 0) announce_directory(invocation);
    return present_live(snapshot, invocation, is_one_of_many, options.schedule);
}

}  // namespace stepcheck
