// Nodes that are not like the rest of the job.

#include <map>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/wording.h"
#include "derive/locality.h"

namespace stepcheck {
namespace {

int gpu_device_count(const Hardware& hardware) {
    return count_of(indices_where(hardware.gpus, [](const Gpu& gpu) { return gpu.partition == 0; }));
}

/// Nodes that have the same of these are meant to be the same machine.
std::string make_of(const Hardware& hardware) { return hardware.board + "/" + hardware.cpu_model; }

/// For each group, the value that most hosts have. A tie goes to the greater value.
template <class Group, class Value>
auto usual_values(const Run& run, Group group_of, Value value_of) {
    using Key = decltype(value_of(run.classes.front()));
    std::map<std::string, std::map<Key, std::size_t>> votes;
    for (const NodeClass& node : run.classes) votes[group_of(node)][value_of(node)] += node.hosts.size();
    std::map<std::string, Key> usual;
    for (const auto& [group, counts] : votes) {
        usual[group] = std::max_element(counts.rbegin(), counts.rend(), [](auto& a, auto& b) {
                           return a.second < b.second;
                       })->first;
    }
    return usual;
}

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
    finding.fix = exclusion_fix(run, finding.hosts);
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
    finding.fix = exclusion_fix(run, finding.hosts);
    return finding;
}

}  // namespace

std::vector<Check> nodes_checks() {
    return {
        {.id = "gpu-missing", .of_run = gpu_missing},
        {.id = "node-differs", .of_run = node_differs, .needs_step = true},
    };
}

}  // namespace stepcheck
