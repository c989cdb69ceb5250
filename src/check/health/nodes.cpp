// Nodes that are not like the rest of the job.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/locality.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

int gpu_device_count(const Hardware& hardware) {
    return count_of(indices_where(hardware.gpus, [](const Gpu& gpu) { return gpu.partition == 0; }));
}

/// Nodes that have the same of these are meant to be the same machine.
std::string make_of(const Hardware& hardware) { return hardware.board + "/" + hardware.cpu_model; }

Verdict gpu_missing(const Run& run) {
    const auto usual = usual_values(
        run, [](const NodeClass& node) { return make_of(node.hardware); },
        [](const NodeClass& node) { return gpu_device_count(node.hardware); });
    Finding finding{.summary = "a node has fewer GPUs than it should; tell the helpdesk"};
    bool any_gpus = false;
    for (const NodeClass& node : run.classes) {
        const Hardware& hardware = node.hardware;
        if (hardware.cores.empty()) continue;
        const int present = gpu_device_count(hardware);
        const bool as_in_profile = run.site.node && run.site.node->board == hardware.board;
        const int expected = std::max({usual.at(make_of(hardware)), present + count_of(hardware.driverless_gpus),
                                       as_in_profile ? gpu_device_count(*run.site.node) : 0});
        any_gpus = any_gpus || expected > 0;
        // With no driver at all the cards may be meant for virtual machines, or we may be in a container.
        if (present >= expected ||
            (present == 0 && usual.at(make_of(hardware)) == 0 && !node.layout.allocation.gpu_count))
            continue;
        if (finding.hosts.empty()) {
            finding.evidence.push_back(strfmt("the driver on {} offers {} of {}", node.hosts.front()->name, present,
                                              counted(expected, "GPU")));
            for (const PciAddress& address : hardware.driverless_gpus) {
                finding.evidence.push_back(strfmt("{} is on the PCI bus, and the driver has not taken it up", address));
            }
        }
        append(finding.hosts, node.host_names());
    }
    if (finding.hosts.empty()) return any_gpus ? Verdict{Passed{}} : NotApplicable{};
    finding.actions = excluding(run.step, finding.hosts);
    return finding;
}

std::string hardware_shape(const Hardware& hardware) {
    const int partitions = count_of(hardware.gpus) / std::max(gpu_device_count(hardware), 1);
    return strfmt("{} cores of {} in {}, {}{}", hardware.cores.size(), counted(threads_per_core(hardware), "thread"),
                  counted(count_of(hardware.numa), "NUMA domain"), counted(count_of(hardware.nics), "NIC"),
                  partitions > 1 ? strfmt(", {} partitions a GPU", partitions) : "");
}

Verdict node_differs(const Run& run) {
    if (run.snapshot.hosts.size() < 2) return NotApplicable{};
    const auto group_of = [](const NodeClass& node) { return make_of(node.hardware); };
    const auto shape_of = [](const NodeClass& node) { return hardware_shape(node.hardware); };
    const auto usual = usual_values(run, group_of, shape_of);
    Finding finding{.summary = "nodes of one make are set up differently, so they will not run alike"};
    for (const NodeClass& node : run.classes) {
        if (node.hardware.cores.empty() || shape_of(node) == usual.at(group_of(node))) continue;
        if (finding.hosts.empty()) {
            finding.evidence = {strfmt("{} has {}", node.hosts.front()->name, shape_of(node)),
                                "most have " + usual.at(group_of(node))};
        }
        append(finding.hosts, node.host_names());
    }
    if (finding.hosts.empty()) return Passed{};
    finding.actions = excluding(run.step, finding.hosts);
    return finding;
}

}  // namespace

std::vector<Check> nodes_checks() {
    using enum Need;
    return {
        {.id = "gpu-missing", .needs = {probing}, .of_run = gpu_missing},
        {.id = "node-differs", .needs = {binding}, .of_run = node_differs},
    };
}

}  // namespace stepcheck
