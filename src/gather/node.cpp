#include "gather/node.h"

#include "model/uuids.h"
#include "probe/process/process.h"
#include "probe/process/scheduler.h"
#include "probe/software/software.h"
#include "site/board.h"

namespace stepcheck {
namespace {

/// A GPU that is not in data/gpus takes its name from the runtime.
void name_unknown_models(Hardware& hardware, const std::vector<Rank>& ranks) {
    for (const Rank& rank : ranks) {
        for (const RuntimeDevice& device : or_empty(rank.devices)) {
            for (Gpu& gpu : hardware.gpus) {
                if (gpu.model.empty() && gpu.pci.slot() == device.pci.slot()) gpu.model = device.name;
            }
        }
    }
}

std::vector<int> memory_in_use(const Hardware& hardware, const std::vector<SmiGpu>& smi_gpus, const NodeReading& node) {
    const std::vector<int> used = mapped(hardware.gpus, [&](const Gpu& gpu) {
        const auto is_it = [&](const SmiGpu& one) { return one.pci == gpu.pci && one.partition == gpu.partition; };
        if (const SmiGpu* const known = find_where(smi_gpus, is_it)) return known->used_mib;
        const std::vector<int> on_bus =
            indices_where(node.topology.gpus, [&](const PciGpu& one) { return one.pci == gpu.pci; });
        return on_bus.empty() || gpu.partition > 0 ? -1 : node.used_mib[on_bus.front()];
    });
    return all(used, [](int mib) { return mib < 0; }) ? std::vector<int>{} : used;
}

Host describe_host(const std::vector<RankReport>& reports, const Task& task) {
    Host host;
    host.name = host_name();
    host.ranks = mapped(reports, [](const RankReport& report) { return report.number; });
    host.launcher_ranks = mapped(reports, [](const RankReport& report) { return report.launcher_rank; });
    host.silent_ranks = without(task.local_ranks, host.launcher_ranks);
    if (host.launcher_ranks == host.ranks) host.launcher_ranks.clear();
    if (any(reports, [](const RankReport& report) { return !report.thread_cpus.empty(); })) {
        host.thread_cpus = mapped(reports, [](const RankReport& report) { return report.thread_cpus; });
    }
    return host;
}

}  // namespace

RankReport start_report(const Target& target, const CpuSet& cpus, const Task& task) {
    DeviceAccess access = read_device_access(target);
    RankReport report;
    report.rank = read_rank(target, cpus, task);
    report.rank.forbidden_files = std::move(access.forbidden_files);
    report.number = report.launcher_rank = task.rank;
    report.render_minors = std::move(access.render_minors);
    append(report.render_minors, openable_nvidia_minors(target));  // These stay below the 128 of the first render node.
    if (access.restricted) report.driver_gpus = read_kfd_gpus(target);
    return report;
}

NodeReading read_node(const Target& target) {
    NodeReading node{read_topology(target).value_or(Topology{}), read_kfd_gpus(target), read_allocation(target),
                     read_nvidia_gpus(target)};
    node.allocation.cpuset = node.topology.allowed_cpus;
    return node;
}

NodeTables read_node_tables(const Environment& environment, DataScope scope) {
    return {read_gpu_models(environment, scope), known_boards(environment, scope)};
}

std::pair<Hardware, Layout> combine_ranks(const Target& target, NodeReading node, const std::vector<SmiGpu>& smi_gpus,
                                          std::vector<RankReport>& reports, const NodeTables& tables) {
    sort_by(reports, [](const RankReport& one) { return std::pair(one.rank.local_id, one.number); });
    for (const RankReport& report : reports) merge_kfd_gpus(node.driver_gpus, report.driver_gpus);
    infer_hidden_gpus(target, node.driver_gpus);
    Hardware hardware = assemble_hardware(node.topology, node.driver_gpus, smi_gpus, tables.models);
    fill_in_packages(hardware, tables.boards);
    add_nvidia_gpus(hardware, node.nvidia_gpus, mapped(reports, [](const RankReport& report) { return report.rank; }));

    Layout layout;
    layout.allocation = std::move(node.allocation);
    for (const RankReport& report : reports) {
        Rank& rank = layout.ranks.emplace_back(report.rank);
        rank.denied_gcds = denied_gcds(hardware, report.render_minors);
        layout.allocation.cpuset |= rank.cpus;
    }
    name_unknown_models(hardware, layout.ranks);
    return {std::move(hardware), std::move(layout)};
}

NodeProbe::NodeProbe(const Target& target, const std::optional<App>& app, std::optional<Origin> origin)
    : target_(target),
      hardware_reader_(WorkerKind::topology, Child::fork([&](Channel& leader) {
                           NodeReading node = read_node(target);
                           node.used_mib = mapped(node.topology.gpus, [&](const PciGpu& gpu) {
                               return read_used_mib(target, gpu.pci).value_or(-1);
                           });
                           leader.send({pack(node)});
                       })),
      software_reader_(WorkerKind::software, Child::fork([&](Channel& leader) {
                           leader.send({pack(read_node_tables(target.variables))});
                           if (origin) leader.send({pack(probe_software(target, app, *origin))});
                       })),
      smi_(target.variables),
      app_(app) {}

void NodeProbe::finish(Rank& leader, const Deadline& deadline, const std::optional<Fact<Software>>& given) {
    node_ = hardware_reader_.receive<NodeReading>(deadline).value_or(NodeReading{});
    const Fact<NodeTables> tables = software_reader_.receive<NodeTables>(deadline);
    tables_ = tables ? *tables : read_node_tables({}, DataScope::built_in);
    const Fact<Software> software = given ? *given : software_reader_.receive<Software>(deadline);
    software_ = software.value_or(Software{.app = app_});
    if (!software) {
        const auto explain = [&](auto& part) {
            if constexpr (requires { part.error(); }) part = tl::unexpected(software.error());
        };
        std::apply([&](auto&... sections) { (explain(sections), ...); }, software_.members());
        if (app_) explain(software_.app->linkage);
    }
    hardware_reader_.add_failure_to(leader.failures);
    if (!hardware_reader_.failure() && node_.topology.hardware.cores.empty()) {
        leader.failures.push_back({WorkerKind::topology, "could not read the node's CPUs from /sys", false, ""});
    }
    const auto is_of_software = [](const WorkerFailure& failure) { return failure.worker == WorkerKind::software; };
    if (!any(leader.failures, is_of_software)) software_reader_.add_failure_to(leader.failures);
    smi_gpus_ = smi_.finish(leader.failures, deadline);
}

Snapshot NodeProbe::snapshot(std::vector<RankReport> reports, const Task& task, bool keeps_uuids) const {
    auto [hardware, layout] = combine_ranks(target_, node_, smi_gpus_, reports, tables_);
    layout.expected_ranks = task.local_size.value_or(0);
    Host host = describe_host(reports, task);
    host.gpu_used_mib = memory_in_use(hardware, smi_gpus_, node_);
    std::vector<std::string> uuids = replace_uuids(hardware, layout.ranks);
    if (keeps_uuids) host.gpu_uuids = std::move(uuids);

    Snapshot snapshot;
    snapshot.hardware.push_back(std::move(hardware));
    snapshot.software.push_back(software_);
    snapshot.layouts.push_back(std::move(layout));
    snapshot.hosts.push_back(std::move(host));
    for (const RankReport& report : reports) append(snapshot.transfers, report.transfers);
    return snapshot;
}

}  // namespace stepcheck
