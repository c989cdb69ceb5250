#include "slurm/variables.h"

#include "base/format.h"
#include "base/host_list.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

bool is_batch_job(const Environment& environment) { return environment.text("ENVIRONMENT") == "BATCH"; }

int position_in_job(const Environment& environment) {
    const auto hosts = expand_host_list(environment.text("SLURM_JOB_NODELIST")).value_or(std::vector<std::string>{});
    const auto own = std::find(hosts.begin(), hosts.end(), environment.text("SLURMD_NODENAME"));
    return own == hosts.end() ? 0 : static_cast<int>(own - hosts.begin());
}

}  // namespace

Environment slurm_inputs(const Environment& environment, bool on_job_nodes) {
    if (on_job_nodes) return environment.only({"SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"});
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

bool is_slurm_output(const std::string& name) {
    static const std::vector<std::string> names{"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES", "SLURM_JOB_NUM_NODES",
                                                "SLURM_TRES_PER_TASK"};
    return has(names, name);
}

std::string slurm_job_id(const Environment& environment) {
    return environment.get("SLURM_JOB_ID").value_or(environment.text("SLURM_JOBID"));
}

std::optional<bool> is_on_job_nodes(const Environment& environment, const std::string& host) {
    if (is_under_slurmd(environment)) return true;
    if (!environment.has("SLURM_JOB_NODELIST")) return std::nullopt;
    const Fact<std::vector<std::string>> nodes = expand_host_list(environment.text("SLURM_JOB_NODELIST"));
    return nodes && (has(*nodes, host) || has(*nodes, short_host_name(host)));
}

Allocation allocation_in(const Environment& environment) {
    Allocation allocation;
    if (!is_under_slurmd(environment)) return allocation;
    const std::string counts = environment.text("SLURM_JOB_CPUS_PER_NODE");
    allocation.job_cpu_count = count_for_node(counts, contains(counts, ",") ? position_in_job(environment) : 0);
    allocation.step_cpu_count = environment.number("SLURM_CPUS_ON_NODE");
    allocation.gpu_count = environment.number("SLURM_GPUS_ON_NODE");
    return allocation;
}

std::optional<std::string> job_cpuset_file(std::string_view cgroups) {
    std::optional<std::string> file;
    for (const std::string& line : split(cgroups, '\n')) {
        const std::vector<std::string> fields = split(line, ':');
        const std::size_t step = fields.size() == 3 ? fields[2].find("/step_") : std::string::npos;
        if (step == std::string::npos) continue;
        const std::string run = fields[2].substr(0, step);
        if (fields[1] == "cpuset") return strfmt("/sys/fs/cgroup/cpuset{}/cpuset.cpus", run);
        if (fields[1].empty()) file = strfmt("/sys/fs/cgroup{}/cpuset.cpus.effective", run);
    }
    return file;
}

std::optional<int> count_for_node(std::string_view list, int node) {
    for (const std::string& entry : split(list, ',')) {
        const std::size_t repeat = entry.find("(x");
        const std::optional<int> times =
            repeat == std::string::npos ? 1 : to_int(entry.substr(repeat + 2, entry.size() - repeat - 3));
        if (!times || *times < 1) break;
        if (node < *times) return to_int(entry.substr(0, repeat));
        node -= *times;
    }
    return std::nullopt;
}

void describe_slurm_step(Step& step, const Environment& environment, const std::string& program_name) {
    step.variables =
        environment.only({"SLURM_DISTRIBUTION", "SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_TASK",
                          "SLURM_GPU_BIND", "SLURM_HET_SIZE", "SLURM_MEM_BIND_TYPE", "SLURM_MPI_TYPE", "SLURM_NETWORK",
                          "SLURM_NTASKS_PER_GPU", "SLURM_THREADS_PER_CORE", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND",
                          "SLURMD_TRES_BIND", "SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_GPU"});
    if (step.launcher != Launcher::srun) {
        if (step.enclosing_tasks > 0 || !is_batch_job(environment) || !is_under_slurmd(environment)) return;
        step.batch_nodes = slurm_job_nodes(environment);
        step.batch_tasks = environment.number("SLURM_NTASKS").value_or(step.batch_nodes);
        return;
    }
    step.id = strfmt("{}.{}", slurm_job_id(environment), environment.text("SLURM_STEP_ID"));
    step.nodes = environment.number("SLURM_STEP_NUM_NODES").value_or(0);
    step.host_list = environment.text("SLURM_STEP_NODELIST");
    for (const std::string name : {program_name.c_str(), "sh", "bash", "env", "singularity", "apptainer"})
        name_step(step, environment, name);
}

void name_step(Step& step, const Environment& environment, const std::string& name) {
    // Slurm has no variable for this. An srun that makes a job gives it the name of the step.
    if (environment.number("SLURM_STEP_ID") != 0 || environment.text("SLURM_JOB_NAME") != name ||
        is_batch_job(environment))
        return;
    step.made_own_allocation = true;
    step.variables.merge(environment.only({"SLURM_JOB_ACCOUNT", "SLURM_JOB_PARTITION"}));
}

std::optional<bool> counts_cores(const Step& step) {
    const Environment& job = step.made_own_allocation ? step.variables : step.job_variables;
    if (!step.made_own_allocation && !job.has("SLURM_JOB_ID") && has_one_thread_a_core(step)) return std::nullopt;
    return job.get("SLURM_THREADS_PER_CORE") == "1";
}

void correct_cpus_per_task(Environment& task, int count) {
    if (task.has("SLURM_CPUS_PER_TASK")) task.set("SLURM_CPUS_PER_TASK", std::to_string(count));
    if (const auto list = task.get("SLURM_TRES_PER_TASK"))
        task.set("SLURM_TRES_PER_TASK", with_tres_cpus(*list, count));
}

bool tasks_share_a_mask(const Environment& environment) {
    const std::string type = environment.get("SLURM_CPU_BIND_TYPE").value_or("none");
    // On a part of a node, Slurm turns --cpu-bind=none into one mask for the step.
    return type == "none" ||
           (type == "mask_cpu:" && sorted_set(split(environment.text("SLURM_CPU_BIND_LIST"), ',')).size() == 1);
}

bool may_be_slurms_selection(const Environment& task, const std::string& list) {
    // Under --gpu-bind=none, Slurm 22.05 sets no list at all.
    if (!task.has("SLURM_STEP_GPUS")) return !task.text("SLURMD_TRES_BIND").ends_with("gpu:none");
    // That variable has the task's GPUs by their node-wide numbers. In a device cgroup the list counts from 0.
    const std::string own = task.text("SLURM_STEP_GPUS");
    return list == own || list == join_numbers(numbers_below(count_of(split(own, ','))));
}

std::string gpu_binding(const Step& step) {
    const std::string binding = step.variables.text("SLURMD_TRES_BIND");
    const std::size_t start = binding.find("gpu:");
    return start == std::string::npos ? "" : binding.substr(start + 4);
}

bool binds_closest(const Step& step) { return contains(gpu_binding(step), "closest"); }

}  // namespace stepcheck
