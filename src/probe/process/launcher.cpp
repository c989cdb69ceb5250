#include "probe/process/launcher.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/format.h"
#include "probe/process/process.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// The names of one launcher's variables. Where there are several, the first that is set counts.
struct LauncherVariables {
    Launcher name;
    const char* sign;
    std::vector<const char*> rank;
    std::vector<const char*> size;
    std::vector<const char*> local_id;
    std::vector<const char*> local_size;
    std::vector<const char*> run;   ///< These tell one launch from another, and are equal on all of its nodes.
    std::vector<const char*> node;  ///< These tell apart its groups of ranks on one host.
};

// srun comes before PALS because its cray_shasta plugin sets the variables of both.
const std::array<LauncherVariables, 6> launchers{{
    // DeepSpeed's and Accelerate's launchers set the same variables, but for TORCHELASTIC_RUN_ID.
    {Launcher::torchrun,
     "WORLD_SIZE",
     {"RANK"},
     {"WORLD_SIZE"},
     {"LOCAL_RANK"},
     {"LOCAL_WORLD_SIZE", "LOCAL_SIZE"},
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID"},
     {"GROUP_RANK", "SLURM_STEP_ID"}},
    {Launcher::mpirun,
     "OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_RANK"},
     {"OMPI_COMM_WORLD_SIZE"},
     {"OMPI_COMM_WORLD_LOCAL_RANK"},
     {"OMPI_COMM_WORLD_LOCAL_SIZE"},
     {"PMIX_NAMESPACE"},
     {"PMIX_SERVER_TMPDIR"}},
    // With -pmi-port, Hydra gives PMI_ID and no size.
    {Launcher::mpiexec,
     "MPI_LOCALRANKID",
     {"PMI_RANK", "PMI_ID"},
     {"PMI_SIZE"},
     {"MPI_LOCALRANKID"},
     {"MPI_LOCALNRANKS"},
     {},
     {"PMI_PORT"}},
    {Launcher::flux,
     "FLUX_TASK_RANK",
     {"FLUX_TASK_RANK"},
     {"FLUX_JOB_SIZE"},
     {"FLUX_TASK_LOCAL_ID"},
     {},
     {"FLUX_JOB_ID"},
     {"FLUX_URI"}},
    {Launcher::srun,
     "SLURM_STEP_ID",
     {"SLURM_PROCID"},
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     {"SLURM_LOCALID"},
     {},
     {"SLURM_JOB_ID", "SLURM_STEP_ID"},
     {"SLURM_NODEID"}},
    {Launcher::pals,
     "PALS_RANKID",
     {"PALS_RANKID"},
     {"PMI_SIZE"},
     {"PALS_LOCAL_RANKID", "PMI_LOCAL_RANK"},
     {"PALS_LOCAL_SIZE", "PMI_LOCAL_SIZE"},
     {"PALS_APID"},
     {}},
}};

std::optional<int> first_number(const Environment& environment, const std::vector<const char*>& names) {
    for (const char* const name : names) {
        if (const std::optional<int> number = environment.number(name); number >= 0) return number;
    }
    return std::nullopt;
}

int id_of(const Target& target) { return target.process == Target::own_process ? ::getpid() : target.process; }

/// A shell in a job has the variables of the launch that started it, and is not a rank.
bool launched_by(const Target& target, const LauncherVariables& launcher) {
    if (!target.variables.has(launcher.sign) || !first_number(target.variables, launcher.rank)) return false;
    // Job scripts export RANK and WORLD_SIZE too, but seldom the size of a node.
    if (launcher.name == Launcher::torchrun)
        return target.variables.has("TORCHELASTIC_RUN_ID") || first_number(target.variables, launcher.local_size);
    if (launcher.name == Launcher::srun) {
        // The batch and interactive steps have ids past the range of an int. Under --pty only the first task has a
        // shell; an srun typed there passes SLURM_PTY_PORT on, but its tasks have no terminal.
        const bool typed_in_shell = target.variables.has("SLURM_PTY_PORT") &&
                                    target.variables.number("SLURM_TASK_PID") != id_of(target) &&
                                    has_controlling_terminal(target);
        return first_number(target.variables, {"SLURM_STEP_ID"}) && !typed_in_shell;
    }
    // Slurm's and Flux's Cray plugins set PALS's variables too.
    const std::string slurm_step = target.variables.text("SLURM_JOB_ID") + "." + target.variables.text("SLURM_STEP_ID");
    return launcher.name != Launcher::pals ||
           (target.variables.text("PALS_APID") != slurm_step && !target.variables.has("FLUX_URI"));
}

using Candidates = std::vector<const LauncherVariables*>;

/// Job scripts copy the launcher's numbers into RANK, LOCAL_RANK and WORLD_SIZE for PyTorch.
bool only_copies_another(const Environment& environment, const Candidates& candidates) {
    if (candidates.front()->name != Launcher::torchrun || environment.has("TORCHELASTIC_RUN_ID")) return false;
    return std::any_of(candidates.begin() + 1, candidates.end(), [&](const LauncherVariables* other) {
        return first_number(environment, other->size) == environment.number("WORLD_SIZE");
    });
}

/// A launcher passes on the variables of the one that started it. Its own are the first that an ancestor lacks.
const LauncherVariables* innermost(const Target& target, const Candidates& candidates) {
    constexpr int most_ancestors = 64;
    Target ancestor{.process = id_of(target)};
    for (int depth = 0; depth < most_ancestors && candidates.size() > 1; ++depth) {
        const Target parent = Target::of_process(parent_of(ancestor));
        Candidates fresh = candidates;
        std::erase_if(fresh, [&](const LauncherVariables* launcher) {
            const auto is_same = [&](const char* name) {
                return parent.variables.get(name) == target.variables.get(name);
            };
            return is_same(launcher->sign) && all(launcher->rank, is_same) && all(launcher->size, is_same);
        });
        // srun and Flux start tasks from a daemon, so there all variables are new.
        const auto size_of = [&](const LauncherVariables* launcher) {
            return first_number(target.variables, launcher->size);
        };
        for (const LauncherVariables* const launcher : fresh) {
            const bool started_it =
                launcher->name == Launcher::srun
                    ? target.variables.number("SLURM_TASK_PID") == ancestor.process
                    : launcher->name == Launcher::flux && parent.process_file("comm").starts_with("flux-shell");
            if (started_it && size_of(launcher) != size_of(fresh.front())) return launcher;
        }
        if (!fresh.empty()) return fresh.front();
        ancestor = parent;
    }
    return candidates.front();
}

/// Hydra names its job in no variable. Its proxy made our PMI socket, and is there even if a wrapper script forked us.
int launching_process(const Target& target) {
    ucred peer{};
    socklen_t size = sizeof peer;
    const bool known =
        target.process == Target::own_process &&
        ::getsockopt(target.variables.number("PMI_FD").value_or(-1), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known ? peer.pid : parent_of(target);
}

std::optional<int> tasks_on_this_node(const Environment& environment) {
    return count_for_node(environment.text("SLURM_STEP_TASKS_PER_NODE"),
                          environment.number("SLURM_NODEID").value_or(0));
}

/// All proxies of one mpiexec have its address among their arguments.
std::string address_of_hydra(int proxy) {
    const std::vector<std::string> arguments = split(Target{.process = proxy}.process_file("cmdline"), '\0');
    const auto option = std::find(arguments.begin(), arguments.end(), "--control-port");
    return arguments.end() - option > 1 ? option[1] : "";
}

void add_node_facts(Task& task, const Environment& environment) {
    if (task.launcher == Launcher::srun) {
        task.node_index = environment.number("SLURM_NODEID").value_or(0);
        task.local_size = tasks_on_this_node(environment);
        for (const std::string& rank : split(environment.text("SLURM_GTIDS"), ',')) {
            task.local_ranks.push_back(to_int(rank).value_or(0));
        }
        return;
    }
    if (task.size == 1 || (task.launcher == Launcher::flux && environment.number("FLUX_JOB_NNODES") == 1)) {
        task.local_size = task.size;
    }
    if (task.local_size == task.size) task.local_ranks = numbers_below(task.size);
    const int nodes = std::max(environment.number("FLUX_JOB_NNODES").value_or(task.size), 1);
    if (task.launcher == Launcher::flux) {
        task.fewest_local = std::max(task.size / nodes, 1);
        task.usual_local = (task.size + nodes - 1) / nodes;
    }
    const int ranks_a_node = std::max(task.local_size.value_or(task.size / nodes), 1);
    task.node_index = environment.number("PALS_NODEID").value_or((task.rank - task.local_id) / ranks_a_node);
}

}  // namespace

Task read_task(const Target& target) {
    Task task;
    Candidates candidates;
    for (const LauncherVariables& launcher : launchers) {
        if (launched_by(target, launcher)) candidates.push_back(&launcher);
    }
    if (!candidates.empty()) {
        if (only_copies_another(target.variables, candidates)) candidates.erase(candidates.begin());
        const LauncherVariables& launcher = *innermost(target, candidates);
        task.launcher = launcher.name;
        task.rank = first_number(target.variables, launcher.rank).value_or(0);
        task.size = first_number(target.variables, launcher.size).value_or(0);
        task.local_id = first_number(target.variables, launcher.local_id).value_or(0);
        task.local_size = first_number(target.variables, launcher.local_size);
        task.run = to_string(launcher.name);
        for (const char* const name : launcher.run) task.run += "/" + target.variables.text(name);
        task.key = task.run;
        for (const char* const name : launcher.node) task.key += "/" + target.variables.text(name);
        if (launcher.name == Launcher::mpiexec && !target.variables.has("PMI_PORT")) {
            task.key += strfmt("/{}", launching_process(target));
            task.run += "/" + address_of_hydra(launching_process(target));
        }
        if (launcher.name != Launcher::srun &&
            any(candidates, [](const auto* other) { return other->name == Launcher::srun; }))
            task.enclosing_tasks = tasks_on_this_node(target.variables).value_or(1);
    }
    add_node_facts(task, target.variables);
    return task;
}

Step describe_step(const Environment& environment, const Task& task, const std::string& program_name) {
    Step step;
    step.launcher = task.launcher;
    step.size = task.size;
    if (task.local_size == task.size) step.nodes = 1;
    if (task.launcher == Launcher::flux) {
        step.id = environment.text("FLUX_JOB_ID");
        step.nodes = environment.number("FLUX_JOB_NNODES").value_or(step.nodes);
    }
    if (task.launcher == Launcher::torchrun) step.nodes = environment.number("GROUP_WORLD_SIZE").value_or(step.nodes);
    step.enclosing_tasks = task.enclosing_tasks;
    describe_slurm_step(step, environment, program_name);
    if (is_on_job_nodes(environment, host_name()) == false) step.job_elsewhere = slurm_job_id(environment);
    if (step.id.empty() && !task.run.empty()) step.run = strfmt("{:016x}", std::hash<std::string>{}(task.run));
    return step;
}

}  // namespace stepcheck
