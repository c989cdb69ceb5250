#include "probe/process/shell_job.h"

#include "base/format.h"
#include "base/host_list.h"
#include "os/child.h"
#include "probe/process/flux.h"
#include "probe/process/process.h"

namespace stepcheck {
namespace {

bool is_on_job_nodes(const Environment& environment) {
    if (environment.has("SLURMD_NODENAME")) return true;
    const Fact<std::vector<std::string>> nodes = expand_host_list(environment.text("SLURM_JOB_NODELIST"));
    const std::string host = host_name();
    return nodes && (has(*nodes, host) || has(*nodes, host.substr(0, host.find('.'))));
}

Fact<bool> ask_whether_running(Environment environment, const std::string& id) {
    if (!to_unsigned(id)) return false;
    // These would filter the job out of the answer.
    for (const char* const name :
         {"SQUEUE_ACCOUNT", "SQUEUE_PARTITION", "SQUEUE_USERS", "SQUEUE_NAMES", "SQUEUE_QOS"}) {
        environment.unset(name);
    }
    Child squeue = Child::spawn({"squeue", "--noheader", "--states=all", "--format=%T", "--jobs=" + id}, environment);
    const Ending ending = squeue.finish(Deadline::after(Seconds{2}));
    const std::string answer = squeue.output();
    if (contains(answer, "Invalid job id")) return false;
    if (!ending.succeeded()) return unknown(strfmt("squeue {}", ending.describe()));
    const std::vector<std::string> live{"RUNNING", "CONFIGURING", "SUSPENDED", "PENDING"};
    return any(live, [&](const std::string& state) { return contains(answer, state); });
}

}  // namespace

std::optional<ShellJob> read_shell_job(const Environment& environment) {
    ShellJob job;
    job.id = environment.get("SLURM_JOB_ID").value_or(environment.text("SLURM_JOBID"));
    if (job.id.empty()) {
        if (!is_in_flux_allocation(environment)) return std::nullopt;
        return ShellJob{environment.text("FLUX_JOB_ID"), flux_node_count(environment).value_or(1)};
    }
    job.nodes = environment.number("SLURM_JOB_NUM_NODES").value_or(1);
    job.on_its_nodes = is_on_job_nodes(environment);
    if (!job.on_its_nodes) job.is_running = ask_whether_running(environment, job.id);
    return job;
}

std::string job_elsewhere(const Environment& environment) {
    return environment.has("SLURM_JOB_NODELIST") && !is_on_job_nodes(environment) ? environment.text("SLURM_JOB_ID")
                                                                                  : "";
}

Environment slurm_inputs(const Environment& environment, const std::optional<ShellJob>& job) {
    if (job && job->on_its_nodes) return environment.only({"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"});
    return environment.only({"SLURM_JOB_ID",
                             "SLURM_JOBID",
                             "SLURM_NTASKS",
                             "SLURM_NPROCS",
                             "SLURM_NNODES",
                             "SLURM_JOB_NUM_NODES",
                             "SLURM_NTASKS_PER_NODE",
                             "SLURM_CPUS_PER_TASK",
                             "SLURM_TRES_PER_TASK",
                             "SLURM_CPU_BIND",
                             "SLURM_MEM_PER_CPU",
                             "SLURM_MEM_PER_NODE",
                             "SLURM_MEM_PER_GPU",
                             "SLURM_GPUS",
                             "SLURM_GPUS_PER_NODE",
                             "SLURM_GPUS_PER_TASK",
                             "SLURM_PARTITION",
                             "SLURM_RESERVATION",
                             "SLURM_GRES",
                             "SRUN_CPUS_PER_TASK",
                             "SBATCH_PARTITION",
                             "SBATCH_RESERVATION",
                             "SBATCH_GPUS",
                             "SBATCH_GPUS_PER_NODE",
                             "SBATCH_GRES",
                             "SBATCH_MEM_PER_NODE",
                             "SALLOC_PARTITION",
                             "SALLOC_RESERVATION",
                             "SALLOC_GPUS",
                             "SALLOC_GPUS_PER_NODE",
                             "SALLOC_GRES"});
}

}  // namespace stepcheck
