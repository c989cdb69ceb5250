#include "probe/process/scheduler.h"

#include "base/format.h"
#include "os/child.h"
#include "probe/process/process.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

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

Allocation read_allocation(const Target& target) {
    Allocation allocation = allocation_in(target.variables);
    if (!is_under_slurmd(target.variables)) return allocation;
    if (const auto file = job_cpuset_file(target.process_file("cgroup"))) {
        const Fact<CpuSet> cpus = target.read(*file).and_then(CpuSet::parse);
        if (cpus && !cpus->empty()) allocation.job_cpus = *cpus;
    }
    return allocation;
}

Fact<Version> read_slurm_version(const Environment& environment, const Deadline& deadline) {
    Child asker = Child::spawn({"srun", "--version"}, environment);
    if (const Ending ending = asker.finish(deadline); !ending.succeeded()) return unknown("srun " + ending.describe());
    const std::string answer = asker.output();  // Such as "slurm-wlm 22.05.8".
    return Version::parse(answer.substr(answer.rfind(' ') + 1));
}

void ask_about_step(Step& step, const Target& self, const Deadline& deadline) {
    const auto show = [&](const char* what, const std::string& id) {
        return Child::spawn({"scontrol", "--oneliner", "show", what, id}, self.variables);
    };
    const auto answer = [&](Child& asker) { return asker.finish(deadline).succeeded() ? asker.output() : ""; };
    Child of_job = show("job", slurm_job_id(self.variables));
    Child of_step = show("step", step.id);
    step.job_variables = variables_of_job(answer(of_job));
    for (const std::string& field : split(answer(of_step), ' ')) {
        if (!field.starts_with("Name=")) continue;
        const std::string name = field.substr(5);
        name_step(step, self.variables, name);
        const std::string text = self.read(name).value_or("");
        if (text.starts_with("#!") && contains(text, "_VISIBLE_DEVICES=")) step.wrapper = "./" + name;
    }
}

bool is_in_flux_allocation(const Environment& environment) {
    return environment.has("FLUX_URI") && !environment.has("FLUX_PROXY_REMOTE");
}

Fact<int> flux_node_count(const Environment& environment) {
    // In a task, the instance may be the whole machine's.
    if (const std::optional<int> nodes = environment.number("FLUX_JOB_NNODES"); nodes > 0) return *nodes;
    Child flux = Child::spawn({"flux", "getattr", "size"}, environment);
    if (const Ending ending = flux.finish(Deadline::after(Seconds{2})); !ending.succeeded())
        return unknown("'flux getattr size' " + ending.describe());
    if (const std::optional<int> nodes = to_int(trim(flux.output())); nodes > 0) return *nodes;
    return unknown("'flux getattr size' gave no number");
}

bool is_on_a_jobs_node(const Environment& environment) {
    return is_under_slurmd(environment) || is_in_flux_allocation(environment) || environment.has("PBS_JOBID");
}

Scheduler read_scheduler(const Environment& environment) {
    std::optional<ShellJob> job;
    if (const std::string id = slurm_job_id(environment); !id.empty()) {
        job = {id, slurm_job_nodes(environment), is_on_job_nodes(environment, host_name()) == true};
        if (!job->on_its_nodes) job->is_running = ask_whether_running(environment, id);
    } else if (is_in_flux_allocation(environment)) {
        job = {environment.text("FLUX_JOB_ID"), flux_node_count(environment).value_or(1)};
    }
    return {job, slurm_inputs(environment, job && job->on_its_nodes)};
}

}  // namespace stepcheck
