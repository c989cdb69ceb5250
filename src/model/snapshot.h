#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/activity.h"
#include "model/rank.h"
#include "model/site.h"
#include "model/software.h"
#include "model/transfer.h"

namespace stepcheck {

/// Which of the GPUs that it sees a program takes. Its local rank counts modulo their number.
enum class DeviceRule { first, local_rank };
constexpr auto spellings(DeviceRule) { return std::array{"first", "local-rank"}; }

/// How the ranks were started.
struct Step {
    Launcher launcher = Launcher::none;
    std::string id;  ///< Such as "4711.0".
    int size = 1;    ///< The launcher's count of ranks.
    int nodes = 0;   ///< Zero where the launcher does not say.
    std::string host_list;
    bool whole_job = true;             ///< False where the nodes could not be gathered, and each reports on its own.
    bool made_own_allocation = false;  ///< srun was run outside salloc and sbatch.
    Fact<Version> slurm = not_probed();
    Environment variables;       ///< Those that shape the next srun.
    std::string planned_launch;  ///< In a plan: the command or script that carries it out.
    std::string run{};           ///< Where the launcher has no `id`: a hash that tells this launch from others.
    /// Those of `variables` that the job has set, which `env -u` may have kept from the step. Only asked for a fix.
    Environment job_variables{};
    std::optional<DeviceRule> device{};  ///< As --device gave it.
    std::string job_elsewhere{};         ///< The Slurm job that this process belongs to, if it is on none of its nodes.
    int enclosing_tasks = 0;             ///< Where srun started the launcher: its tasks on this node.
    int batch_tasks = 0;  ///< Where a batch script started it, with no srun: the tasks that the job asked for.
    int batch_nodes = 0;
    std::string wrapper{};    ///< What srun started, if it is a script here that selects GPUs. Only asked for a fix.
    std::string why_apart{};  ///< Why the nodes of a step without MPI could not be gathered.
    std::optional<Watch> watch{};
    STEPCHECK_RECORD(Step, launcher, id, size, nodes, host_list, whole_job, made_own_allocation, slurm, variables,
                     planned_launch, run, job_variables, device, job_elsewhere, enclosing_tasks, batch_tasks,
                     batch_nodes, wrapper, why_apart, watch)
};

/// The part of a node that the job holds.
struct Allocation {
    CpuSet cpuset;                      ///< The CPUs that the ranks' cgroups allow.
    std::optional<CpuSet> job_cpus;     ///< From the job's cgroup, which may be wider than the step's.
    std::optional<int> job_cpu_count;   ///< Slurm's count, which is of cores where the job has one thread a core.
    std::optional<int> step_cpu_count;  ///< In hardware threads.
    std::optional<int> gpu_count;
    std::vector<int> gcds_of_others{};  ///< In a watched step: those that are seen to work for something else.
    STEPCHECK_RECORD(Allocation, cpuset, job_cpus, job_cpu_count, step_cpu_count, gpu_count, gcds_of_others)
};

/// All that equal nodes have in common.
struct Layout {
    int hardware = 0;  ///< Indices into the snapshot's lists.
    int software = 0;
    Allocation allocation;
    std::vector<Rank> ranks;  ///< By local id.
    int expected_ranks = 0;   ///< The launcher's count for the node, or zero.
    STEPCHECK_RECORD(Layout, hardware, software, allocation, ranks, expected_ranks)
};

/// All that tells one node from its equals. The lists for ranks run parallel to Layout::ranks.
struct Host {
    std::string name;
    int layout = 0;
    std::vector<int> ranks;           ///< MPI's numbers where MPI started, else the launcher's.
    std::vector<int> launcher_ranks;  ///< Empty where they are the same.
    std::vector<int> silent_ranks;    ///< Started here, and never heard from.
    /// The CPU that each thread of each rank was on. Gathered only for the formats that print it.
    std::vector<std::vector<int>> thread_cpus;
    /// The real UUIDs, by GCD, where the layout has stand-ins. Gathered only for the formats that print them.
    std::vector<std::string> gpu_uuids;
    std::vector<int> gpu_used_mib;  ///< By GCD, -1 where unknown. Empty if all are.
    std::optional<Activity> activity{};
    STEPCHECK_RECORD(Host, name, layout, ranks, launcher_ranks, silent_ranks, thread_cpus, gpu_uuids, gpu_used_mib,
                     activity)
};

/// Where a snapshot's facts come from.
enum class Origin {
    probed,     ///< From ranks that ran in the program's place.
    shell,      ///< From a look at one process's environment on each host, whose binding means nothing.
    planned,    ///< From the planner: what one node would give. It has no software.
    observed,   ///< From outside, while the program itself ran.
    predicted,  ///< From a job script, by a model of Slurm.
};
constexpr auto spellings(Origin) { return std::array{"probed", "shell", "planned", "observed", "predicted"}; }

/// Everything that was learned of a step or a shell. Reports are made from this alone.
struct Snapshot {
    Origin origin = Origin::probed;
    Step step;
    Site site;
    std::vector<Hardware> hardware;
    std::vector<Software> software;
    std::vector<Layout> layouts;
    std::vector<Host> hosts;
    bool tests_transfers = false;  ///< As `stepcheck mpi` does.
    std::vector<Transfer> transfers;

    int rank_count() const {
        int count = 0;
        for (const Host& host : hosts) count += count_of(host.ranks);
        return count;
    }
    STEPCHECK_RECORD(Snapshot, origin, step, site, hardware, software, layouts, hosts, tests_transfers, transfers)
};

}  // namespace stepcheck
