#include "slurm/records.h"

#include <array>
#include <utility>

#include "base/environment.h"
#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/releases.h"

namespace stepcheck {
namespace {

/// The first NAME=VALUE of each name. Free text, such as a job's command, comes after all that matters.
Environment fields_of(const std::string& line) {
    Environment fields;
    for (const std::string& field : split(line, ' ')) {
        const std::size_t equals = field.find('=');
        if (equals != std::string::npos) fields.try_emplace(field.substr(0, equals), field.substr(equals + 1));
    }
    return fields;
}

/// Of "gpu:mi250:4(IDX:0-3),nvme:1", or of "gpu:a100:1(IDX:0),gpu:h100:2(IDX:1-2)".
int gpus_in(const std::string& gres) {
    int count = 0;
    for (const std::string& entry : split(gres, ',')) {
        const std::string kind = entry.substr(0, entry.find('('));
        if (kind.starts_with("gpu:")) count += to_int(kind.substr(kind.rfind(':') + 1)).value_or(0);
    }
    return count;
}

/// The details have "Nodes=LIST CPU_IDs=... GRES=..." for each run of equal nodes.
std::vector<NodeGroup> groups_in(const std::string& line) {
    std::vector<NodeGroup> groups;
    std::vector<std::string> hosts;
    for (const std::string& field : split(line.substr(0, line.find(" MinCPUsNode=")), ' ')) {
        if (field.starts_with("Nodes=")) hosts = expand_host_list(field.substr(6)).value_or(std::vector<std::string>{});
        if (!field.starts_with("GRES=") || hosts.empty()) continue;
        const int gpus = gpus_in(field.substr(5));
        NodeGroup* const alike = find_by(groups, &NodeGroup::gpus, gpus);
        append((alike != nullptr ? *alike : groups.emplace_back(NodeGroup{{}, gpus})).hosts, std::exchange(hosts, {}));
    }
    return groups;
}

JobRecord job_in(const std::string& line) {
    // A job's name may hold anything, and the owner follows it.
    const std::size_t name = line.find(" JobName=");
    const std::size_t owner = line.rfind(" UserId=", line.find(" GroupId="));
    const Environment fields =
        fields_of(name < owner && owner != std::string::npos ? line.substr(0, name) + line.substr(owner) : line);
    const std::vector<std::string> user = split_at_any(fields.text("UserId"), "()");  // NAME(NUMBER)
    JobRecord job{fields.text("JobId"),
                  fields.text("JobId"),
                  user.empty() ? "" : user.front(),
                  user.empty() ? -1 : to_int(user.back()).value_or(-1),
                  fields.text("JobState"),
                  fields.text("Reason"),
                  fields.text("HetJobId"),
                  fields.number("HetJobOffset"),
                  groups_in(line),
                  variables_of_job(line)};
    if (fields.has("ArrayJobId")) job.name = fields.text("ArrayJobId") + "_" + fields.text("ArrayTaskId");
    if (job.component) job.name = strfmt("{}+{}", job.leader, *job.component);
    return job;
}

std::vector<std::string> lines_starting(std::string_view text, std::string_view start) {
    return filtered(split(text, '\n'), [&](const std::string& line) { return line.starts_with(start); });
}

}  // namespace

std::vector<JobRecord> parse_jobs(std::string_view text) { return mapped(lines_starting(text, "JobId="), job_in); }

std::vector<StepRecord> parse_steps(std::string_view text) {
    return mapped(lines_starting(text, "StepId="), [](const std::string& line) {
        const Environment fields = fields_of(line);
        const std::string srun = fields.text("SrunHost:Pid");
        const std::size_t colon = srun.rfind(':');
        return StepRecord{fields.text("StepId"), srun.substr(0, colon), to_int(srun.substr(colon + 1)).value_or(0)};
    });
}

std::vector<ListedProcess> parse_process_list(std::string_view text) {
    std::vector<ListedProcess> processes;
    for (const std::string& line : split(text, '\n')) {
        const std::vector<std::string> cells = split_at_any(line, " ");  // PID JOBID STEPID LOCALID GLOBALID
        const std::optional<int> id = cells.size() == 5 ? to_int(cells[0]) : std::nullopt;
        if (!id) continue;
        const bool is_of_srun = std::isdigit(static_cast<unsigned char>(cells[2].front())) != 0;
        processes.push_back({*id, cells[1] + "." + cells[2], is_of_srun ? to_int(cells[4]) : std::nullopt,
                             to_int(cells[3]).value_or(0)});
    }
    return processes;
}

std::vector<std::string> overlapping_options(const JobRecord& job, const NodeGroup& nodes) {
    std::vector<std::string> options{"--jobid=" + (job.component ? job.leader : job.id),
                                     "--overlap",
                                     strfmt("-N{}", nodes.hosts.size()),
                                     strfmt("-n{}", nodes.hosts.size()),
                                     "--ntasks-per-node=1",
                                     "--mem=0",
                                     "--cpu-bind=none",
                                     "--wait=0",
                                     "--kill-on-bad-exit=0",
                                     "--chdir=/"};
    if (job.component) options.push_back(strfmt("--het-group={}", *job.component));
    std::vector<std::string> others;
    for (const NodeGroup& group : job.groups) {
        if (group.hosts.front() != nodes.hosts.front()) append(others, group.hosts);
    }
    // With --gpus, Slurm 24.11 waits for ever for a named node unless the others are excluded.
    if (!others.empty())
        append(options, {"--nodelist=" + fold_host_list(nodes.hosts), "--exclude=" + fold_host_list(others)});
    if (nodes.gpus > 0) {
        // Slurm refuses a count for each node that some other node of the job does not have.
        append(options, {job.groups.size() > 1 ? strfmt("--gpus={}", nodes.gpus * nodes.hosts.size())
                                               : strfmt("--gpus-per-node={}", nodes.gpus),
                         "--gpu-bind=none"});
    } else {
        options.emplace_back("--gres=none");
    }
    return options;
}

Environment without_slurm_options(const Environment& environment) {
    return filtered(environment, [](const auto& entry) {
        const std::string& name = entry.first;
        return name.starts_with("SLURM_CONF") || name == "SLURM_JWT" ||
               !any(std::array{"SLURM", "SRUN_", "SQUEUE_", "SCONTROL_"},
                    [&](const char* family) { return name.starts_with(family); });
    });
}

}  // namespace stepcheck
