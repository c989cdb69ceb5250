#include "cli/plan_target.h"

#include "base/error.h"
#include "base/format.h"
#include "cli/user_files.h"
#include "derive/resources.h"
#include "gather/in_time.h"
#include "gather/node.h"
#include "os/files.h"
#include "probe/process/process.h"
#include "probe/process/scheduler.h"
#include "slurm/variables.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

PlanTarget whole_node_target(Hardware hardware, const Site& site) {
    const Resources resources = whole_node_resources(hardware, site);
    LaunchContext context{site.launcher, site.form, {site.gpu_option}};
    context.srun.gpus_per_node = count_of(resources.gcds);
    return {std::move(hardware), resources, site, context, true};
}

/// The most common kind of node that has GPUs. The line for a saved snapshot will run in some other job.
PlanTarget snapshot_target(const Snapshot& snapshot, bool is_saved) {
    const Run run = derive_run(snapshot);
    const auto merit = [&](const NodeClass& one) { return std::pair(&one != run.login(), !one.hardware.gpus.empty()); };
    const NodeClass& node = *std::ranges::max_element(run.classes, {}, merit);
    if (&node == run.login()) throw InputError("the snapshot holds only the login node: no compute node answered");
    // The job that looked at a compute node for `doctor` held only a scrap of it.
    if (run.login() != nullptr) return whole_node_target(node.hardware, run.site);
    if (node.hardware.cores.empty()) throw InputError("the node's topology could not be read from /sys");
    PlanTarget target{node.hardware,
                      node.resources,
                      snapshot.site,
                      {snapshot.site.launcher, snapshot.site.form, {snapshot.site.gpu_option}}};
    LaunchContext& context = target.context;
    const Allocation& allocation = node.layout.allocation;
    context.nodes = run.is_shell() ? 1 : std::max(snapshot.step.nodes, count_of(snapshot.hosts));
    context.srun.gpus_per_node = allocation.job_cpu_count ? allocation.gpu_count : count_of(target.resources.gcds);
    if (!allocation.job_cpu_count && !snapshot.site.node && !node.hardware.gpus.empty() && node.hardware.nics.empty()) {
        context.launcher = Launcher::mpirun;  // A workstation.
    }
    target.is_for_any_job = is_saved || !allocation.job_cpu_count;
    if (!target.is_for_any_job) cancel_inherited_options(context.srun, snapshot, node.layout);
    return target;
}

/// Some centres put a GPU or two in their login nodes. A workstation with as many has no fabric.
bool looks_like_login_node(const PlanTarget& target) {
    const Hardware& hardware = target.hardware;
    if (target.site.node)
        return hardware.gpus.size() < target.site.node->gpus.size() && hardware.board != target.site.node->board;
    return hardware.gpus.size() < 2 || (hardware.gpus.size() == 2 && !hardware.nics.empty());
}

void warn_of_login_node(const Invocation& invocation, const std::string& host, const PlanTarget& target) {
    invocation.warn(
        strfmt("this plan is for {}, which has {} and is in no job. If that is a login node, run plan in a job, or "
               "give it --site or a compute node's snapshot",
               host, target.hardware.gpus.empty() ? "no GPU" : counted(count_of(target.hardware.gpus), "GPU")));
}

int nodes_of_job(const Invocation& invocation) {
    const Environment& environment = invocation.environment;
    if (is_under_slurmd(environment) || !is_in_flux_allocation(environment) || invocation.has("nodes"))
        return slurm_job_nodes(environment);
    const Fact<int> nodes = flux_node_count(environment);
    if (!nodes) invocation.warn(nodes.error().reason + ", so the plan is for one node; give --nodes for more");
    return nodes.value_or(1);
}

/// No worker is started: a plan needs neither HIP nor MPI.
PlanTarget this_host_target(const Invocation& invocation, const Site& site) {
    const Environment& environment = invocation.environment;
    std::vector<RankReport> reports{start_report({environment}, invocation.cpus, Task{})};
    auto [hardware, layout] =
        combine_ranks({environment}, read_node({environment}), {}, reports, read_node_tables(environment));
    Snapshot snapshot;
    snapshot.step = describe_step(with_hidden_variables(environment), Task{}, "");
    snapshot.step.nodes = nodes_of_job(invocation);
    snapshot.site = site;
    snapshot.hardware = {std::move(hardware)};
    snapshot.software.emplace_back();
    snapshot.layouts = {std::move(layout)};
    snapshot.hosts.emplace_back().ranks = {0};
    return snapshot_target(snapshot, false);
}

/// hwloc trusts its XML, and crashes on some that is malformed.
Topology parse_topology_apart(const std::string& text, const std::string& path) {
    const auto topology = in_time(Deadline::after(Seconds{60}), [&] { return parse_topology(text, path); });
    if (!topology) throw InputError(path + ": hwloc failed on this XML; write a topology with 'lstopo --of xml'");
    return *topology;
}

PlanTarget file_target(const std::string& path, const Invocation& invocation) {
    const std::string text = is_directory(path) ? "" : read_input_file(path, largest_snapshot);
    if (text.find('<') < text.find('{')) {
        const Topology topology = parse_topology_apart(text, path);
        if (topology.hardware.cores.empty()) throw InputError(path + ": this topology has no CPU");
        return whole_node_target(assemble_hardware(topology, read_gpu_models(invocation.environment)),
                                 chosen_site(invocation));
    }
    Snapshot snapshot = is_directory(path) ? load_snapshot(path) : parse_snapshot(text, path);
    if (invocation.has("site")) snapshot.site = chosen_site(invocation);
    PlanTarget target = snapshot_target(snapshot, true);
    if (snapshot.step.launcher == Launcher::none && derive_run(snapshot).login() == nullptr &&
        looks_like_login_node(target))
        warn_of_login_node(invocation, snapshot.hosts.front().name, target);
    return target;
}

}  // namespace

std::optional<PlanTarget> find_plan_target(const Invocation& invocation) {
    const Environment& environment = invocation.environment;
    if (invocation.arguments.size() > 1) throw UsageError("plan takes one file");
    if (!invocation.arguments.empty()) return file_target(invocation.arguments.front(), invocation);
    const Site site = chosen_site(invocation);
    if (is_under_slurmd(environment)) return this_host_target(invocation, site);
    if (!slurm_job_id(environment).empty()) return std::nullopt;
    if (site.node && (invocation.has("site") || !path_exists("/dev/kfd"))) {
        PlanTarget target = whole_node_target(*site.node, site);
        target.context.nodes = nodes_of_job(invocation);
        return target;
    }
    const PlanTarget target = this_host_target(invocation, site);
    if (is_in_flux_allocation(environment) || !looks_like_login_node(target)) return target;
    if (site.node) return whole_node_target(*site.node, site);
    warn_of_login_node(invocation, host_name(), target);
    return target;
}

}  // namespace stepcheck
