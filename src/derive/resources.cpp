#include "derive/resources.h"

#include "base/fact.h"
#include "derive/terms.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Slurm counts a job's CPUs in hardware threads, or in cores where the job asked for one thread a core.
int job_core_count(const Step& step, const NodeClass& node, int count, const CpuSet& used, const CpuSet& reserved) {
    const int threads = threads_per_core(node.hardware);
    const bool is_sites_node =
        !reserved.empty() && count == core_count(node.hardware, all_cpus(node.hardware) - reserved);
    const bool is_of_cores = counts_cores(step).value_or(is_sites_node) ||
                             count < node.layout.allocation.step_cpu_count.value_or(0) ||
                             count / threads < core_count(node.hardware, used);
    return is_of_cores ? count : count / threads;
}

/// Where a job holds all but a few cores and no cgroup says which: sites reserve the first core of each L3 group.
CpuSet guess_reserved(const Hardware& hardware, const CpuSet& used, int count) {
    CpuSet reserved;
    for (const CpuSet& group : hardware.l3_groups) {
        const CpuSet core = whole_cores(hardware, {(group - whole_cores(hardware, used)).first()});
        if (!core.empty() && count-- > 0) reserved |= core;
    }
    return reserved;
}

void find_job_cpus(Resources& resources, const Step& step, const NodeClass& node, const CpuSet& reserved) {
    const Hardware& hardware = node.hardware;
    const Allocation& allocation = node.layout.allocation;
    const CpuSet used = cpus_in_use(node);
    const CpuSet all = all_cpus(hardware);
    if (!allocation.job_cpu_count) {
        resources.cpus = allocation.cpuset;
        return;
    }
    // Without ConstrainCores the cgroups of a job and its steps have every CPU, whatever the job was given.
    if (allocation.job_cpus && (*allocation.job_cpus != all || allocation.cpuset != all) &&
        allocation.job_cpus->contains(used) &&
        core_count(hardware, *allocation.job_cpus) <= *allocation.job_cpu_count) {
        resources.cpus = *allocation.job_cpus;
        return;
    }
    resources.cores = job_core_count(step, node, *allocation.job_cpu_count, used, reserved);
    const int missing = count_of(hardware.cores) - resources.cores;
    if (missing <= 0) {
        resources.cpus = all;
    } else if (missing == core_count(hardware, reserved) && !reserved.intersects(used)) {
        resources.cpus = all - reserved;
    } else {
        const bool only_reserved_missing =
            missing <= count_of(hardware.l3_groups) && missing * 8 <= count_of(hardware.cores);
        resources.cpus =
            only_reserved_missing ? all - guess_reserved(hardware, used, missing) : whole_cores(hardware, used);
        resources.exact = false;
    }
}

/// Where Slurm gives no count of GPUs: whether all that can be opened are the job's. Flux hands them out by a variable
/// alone, but no other job can use those of a node whose cores are all ours. On a workstation, with no fabric and a GPU
/// or two, a variable that the user sets is as good as an allocation.
bool holds_all_openable(const Step& step, const NodeClass& node, bool whole_node) {
    if (node.layout.allocation.job_cpu_count) return whole_node;
    if (step.launcher == Launcher::flux) return is_whole_node(node.hardware, cpus_in_use(node));
    return !node.hardware.nics.empty() || node.hardware.gpus.size() > 2;
}

std::vector<int> find_job_gcds(const Step& step, const NodeClass& node, bool whole_node) {
    std::vector<int> openable;
    std::vector<int> offered;  // What the outermost variable, which is the scheduler's, leaves.
    for (int i = 0; i < count_of(node.ranks); ++i) {
        const Trace& trace = node.traces[i];
        append(openable, trace.openable);
        append(offered, trace.filters.empty() ? trace.openable : trace.filters.front().kept);
        append(offered, node.gcds_of(i));
    }
    openable = sorted_set(std::move(openable));
    const Allocation& allocation = node.layout.allocation;
    if (allocation.gpu_count >= count_of(node.hardware.gpus)) return numbers_below(count_of(node.hardware.gpus));
    const bool all_are_ours =
        allocation.gpu_count ? *allocation.gpu_count >= count_of(openable) : holds_all_openable(step, node, whole_node);
    if (all_are_ours) return openable;
    // Of a whole node Slurm hands out the first GPUs, though its binding may show some of them to no rank.
    const std::vector<int> first = numbers_below(whole_node ? allocation.gpu_count.value_or(0) : 0);
    return !offered.empty() && without(offered, first).empty() ? first : sorted_set(std::move(offered));
}

}  // namespace

Resources whole_node_resources(const Hardware& hardware, const Site& site) {
    const CpuSet cpus = all_cpus(hardware) - reserved_cpus(site, hardware);
    return {cpus, {}, numbers_below(count_of(hardware.gpus)), site.node.has_value(), true, core_count(hardware, cpus)};
}

Resources resources_of_larger_job(const Run& run, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    Resources resources = whole_node_resources(hardware, run.site);
    resources.exact = resources.exact && run.site.node->cores == hardware.cores && !hardware.gpus.empty();
    if (!resources.exact) resources.cpus -= guess_reserved(hardware, {}, count_of(hardware.cores) / 8);
    resources.cores = core_count(hardware, resources.cpus);
    resources.gcds = node.resources.gcds;
    return resources;
}

Resources find_resources(const Run& run, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    const CpuSet reserved = reserved_cpus(run.site, hardware);
    Resources resources;
    find_job_cpus(resources, run.step, node, reserved);
    if (resources.exact) resources.cores = core_count(hardware, resources.cpus);
    resources.whole_node = is_whole_node(hardware, resources.cpus);
    resources.spare = resources.cpus & reserved;
    resources.cpus -= reserved;
    resources.gcds = find_job_gcds(run.step, node, resources.whole_node);
    return resources;
}

CpuSet cpus_in_use(const NodeClass& node) {
    CpuSet cpus;
    for (const Rank& rank : node.ranks) cpus |= rank.cpus;
    return cpus;
}

bool is_unbound(const NodeClass& node, int rank) {
    const CpuSet& cpus = node.ranks[rank].cpus;
    const int ranks = count_of(node.ranks);
    if (ranks == 1) return cpus.contains(node.layout.allocation.cpuset) || is_whole_node(node.hardware, cpus);
    if (!all(node.ranks, [&](const Rank& other) { return cpus.contains(other.cpus); })) return false;
    return cpus.contains(node.layout.allocation.cpuset) ? core_count(node.hardware, cpus) > 1
                                                        : count_of(numa_domains_of(node.hardware, cpus)) > 1;
}

std::optional<int> requested_threads(const Rank& rank) {
    const std::string asked = rank.variables.text("OMP_NUM_THREADS");
    if (asked.empty()) return std::nullopt;
    if (rank.team) return rank.team->size;
    const std::optional<int> count = to_int(asked.substr(0, asked.find(',')));
    return count > 0 && count <= CpuSet::capacity ? count : std::nullopt;
}

bool wants_gpus(const NodeClass& node) {
    const auto has_runtime = [](const Rank& rank) {
        return rank.sighting && or_empty(rank.sighting->gpus).has_runtime;
    };
    return node.layout.allocation.gpu_count > 0 || any(node.ranks, has_runtime) ||
           (node.app && !node.app->hip_library.empty());
}

bool drifts(const NodeClass& node, int rank) {
    return is_unbound(node, rank) && numa_domains_of(node.hardware, node.ranks[rank].cpus).size() > 1;
}

std::optional<Distance> reach_of(const NodeClass& node, int rank) {
    const CpuSet& cpus = node.ranks[rank].cpus;
    const std::vector<int> gcds = node.used_by(rank);
    const std::optional<Distance> how_far = distance(node.hardware, cpus, gcds);
    if (!how_far || !is_unbound(node, rank)) return how_far;
    // One that is far wherever it runs has a place to measure from.
    if (!whole_domains(node.hardware, wired_to(node.hardware, gcds)).intersects(cpus)) return how_far;
    return how_far == Distance::nearest && !drifts(node, rank) ? *how_far : Distance::unbound;
}

bool set_in_shell(const Run& run, const NodeClass& node, const Filter& filter) {
    const bool slurm_sets_it = run.step.launcher == Launcher::srun && node.layout.allocation.gpu_count > 0 &&
                               filter.variable != "HIP_VISIBLE_DEVICES";
    return !slurm_sets_it && run.step.launcher != Launcher::flux &&
           all(node.ranks, [&](const Rank& rank) { return rank.variables.get(filter.variable) == filter.value; });
}

std::string variable_of_wrapper(const Run& run, const NodeClass& node) {
    std::string first = terms_of(node.hardware).variable;
    if (any(node.ranks, [](const Rank& rank) { return rank.selector != Selector::launcher; })) return first;
    const bool launcher_selects = run.step.launcher == Launcher::srun || run.step.launcher == Launcher::flux;
    for (const std::string& name :
         launcher_selects ? std::vector<std::string>{"HIP_VISIBLE_DEVICES"} : visibility_variables) {
        const auto differs = [&](const Rank& rank) {
            return rank.variables.get(name) != node.ranks[0].variables.get(name);
        };
        if (any(node.ranks, differs)) return name;
    }
    // Its choice may happen to be Slurm's.
    return run.step.wrapper.empty() ? "" : first;
}

}  // namespace stepcheck
