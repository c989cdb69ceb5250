// What scontrol says of running jobs, and how to get a step beside theirs.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"

namespace stepcheck {

/// Nodes of a job that have as many GPUs each.
struct NodeGroup {
    std::vector<std::string> hosts;
    int gpus = 0;
};

/// A job, an element of an array, or a component of a heterogeneous job.
struct JobRecord {
    std::string id;    ///< The plain number, which every element and component has too.
    std::string name;  ///< As squeue has it, such as 4711_3 or 4711+1.
    std::string owner;
    int user = -1;
    std::string state;
    std::string reason;
    std::string leader;  ///< Of a heterogeneous job.
    std::optional<int> component;
    std::vector<NodeGroup> groups;
    Environment variables;  ///< As `variables_of_job` gives them.
};

/// From `scontrol --details --oneliner show job`.
std::vector<JobRecord> parse_jobs(std::string_view text);

struct StepRecord {
    std::string id;  ///< Such as 4711.0.
    std::string srun_host;
    int srun_process = 0;
};

/// From `scontrol --oneliner show step`.
std::vector<StepRecord> parse_steps(std::string_view text);

/// A process of a job on one node.
struct ListedProcess {
    int id = 0;
    std::string step;         ///< Such as 4711.0 or 4711.batch.
    std::optional<int> rank;  ///< Only for what srun has started itself.
    int local_id = 0;
};

/// From `scontrol listpids`.
std::vector<ListedProcess> parse_process_list(std::string_view text);

/// The options for a step of one task on each of these nodes that takes nothing from the job. It may open
/// as many GPUs as `nodes` says.
std::vector<std::string> overlapping_options(const JobRecord& job, const NodeGroup& nodes);

/// `environment` without all that would steer srun, squeue or scontrol, but for the way to the controller.
Environment without_slurm_options(const Environment& environment);

}  // namespace stepcheck
