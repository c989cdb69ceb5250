#include "probe/process/slurm.h"

#include "base/format.h"
#include "base/host_list.h"
#include "os/child.h"
#include "os/files.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

int position_in_job(const Environment& environment) {
    const auto hosts = expand_host_list(environment.text("SLURM_JOB_NODELIST")).value_or(std::vector<std::string>{});
    const auto own = std::find(hosts.begin(), hosts.end(), environment.text("SLURMD_NODENAME"));
    return own == hosts.end() ? 0 : static_cast<int>(own - hosts.begin());
}

}  // namespace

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

bool tasks_share_a_mask(const Environment& environment) {
    const std::string type = environment.get("SLURM_CPU_BIND_TYPE").value_or("none");
    // On a part of a node, Slurm turns --cpu-bind=none into one mask for the step.
    return type == "none" ||
           (type == "mask_cpu:" && sorted_set(split(environment.text("SLURM_CPU_BIND_LIST"), ',')).size() == 1);
}

Allocation read_allocation(const Environment& environment) {
    Allocation allocation;
    if (!environment.has("SLURMD_NODENAME")) return allocation;
    const std::string counts = environment.text("SLURM_JOB_CPUS_PER_NODE");
    allocation.job_cpu_count = count_for_node(counts, contains(counts, ",") ? position_in_job(environment) : 0);
    allocation.step_cpu_count = environment.number("SLURM_CPUS_ON_NODE");
    allocation.gpu_count = environment.number("SLURM_GPUS_ON_NODE");
    if (const auto file = job_cpuset_file(read_file("/proc/self/cgroup").value_or(""))) {
        const Fact<CpuSet> cpus = read_file(*file).and_then(CpuSet::parse);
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

Environment read_job_variables(const Environment& environment, const Deadline& deadline) {
    Child asker =
        Child::spawn({"scontrol", "--oneliner", "show", "job", environment.text("SLURM_JOB_ID")}, environment);
    return asker.finish(deadline).succeeded() ? variables_of_job(asker.output()) : Environment{};
}

}  // namespace stepcheck
