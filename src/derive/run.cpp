#include "derive/run.h"

#include <algorithm>

#include "derive/device_use.h"
#include "derive/resources.h"
#include "model/activity.h"

namespace stepcheck {
namespace {

/// Some drivers give all partitions of a GPU one address. Only the order that the filters leave tells those apart.
bool model_fits(const Hardware& hardware, const std::vector<int>& gcds, const std::vector<RuntimeDevice>& devices) {
    return std::equal(gcds.begin(), gcds.end(), devices.begin(), devices.end(), [&](int gcd, const auto& device) {
        const Gpu& gpu = hardware.gpus[gcd];
        const int function = static_cast<int>(device.pci.function);
        return gpu.pci == device.pci || (gpu.pci == device.pci.slot() && gpu.partition == function);
    });
}

int gcd_at(const Hardware& hardware, const PciAddress& address) {
    const std::vector<int> matches = indices_where(hardware.gpus, [&](const Gpu& gpu) {
        return (gpu.pci == address && gpu.partition == 0) ||
               (gpu.pci == address.slot() && gpu.partition == static_cast<int>(address.function));
    });
    return matches.empty() ? -1 : matches.front();
}

/// The runtime of a running program cannot be asked. It may have changed its variables, which shows only if it uses a
/// GPU that they hide.
Fact<std::vector<SeenGpu>> gpus_in_sight(const Hardware& hardware, const Sighting& sighting, const Trace& trace) {
    if (!sighting.gpus) return tl::unexpected(sighting.gpus.error());
    const std::vector<int> touched = sorted_set(sighting.gpus->touched());
    const bool fits = sighting.libraries && without(touched, trace.result()).empty();
    return mapped(fits ? trace.result() : touched, [&](int gcd) { return SeenGpu{gcd, hardware.gpus[gcd].pci}; });
}

Fact<std::vector<SeenGpu>> join_gpus(const Hardware& hardware, const Rank& rank, const Trace& trace) {
    if (rank.sighting) return gpus_in_sight(hardware, *rank.sighting, trace);
    if (!rank.devices) return tl::unexpected(rank.devices.error());
    std::vector<int> gcds = trace.result();
    if (!model_fits(hardware, gcds, *rank.devices)) {
        gcds = mapped(*rank.devices, [&](const RuntimeDevice& device) { return gcd_at(hardware, device.pci); });
    }
    return mapped(numbers_below(count_of(gcds)), [&](int i) {
        return SeenGpu{gcds[i], gcds[i] < 0 ? (*rank.devices)[i].pci : hardware.gpus[gcds[i]].pci};
    });
}

/// Most classes of a large job differ only in their CPUs, and then share these with the class before.
auto traces_of(const Hardware& hardware, const Layout& layout, const NodeClass* before) {
    const auto inputs = [](const Rank& rank) { return std::tie(rank.variables, rank.denied_gcds, rank.runtime); };
    if (before != nullptr && &before->hardware == &hardware &&
        std::ranges::equal(before->ranks, layout.ranks, {}, inputs, inputs))
        return before->shared_traces;
    return std::make_shared<const std::vector<Trace>>(
        mapped(layout.ranks, [&](const Rank& rank) { return trace_visibility(hardware, rank); }));
}

}  // namespace

std::vector<int> NodeClass::gcds_of(int rank) const {
    std::vector<int> gcds = mapped(or_empty(gpus[rank]), [](const SeenGpu& gpu) { return gpu.gcd; });
    std::erase(gcds, -1);
    return gcds;
}

std::vector<int> NodeClass::used_by(int rank) const {
    if (ranks[rank].sighting) return or_empty(ranks[rank].sighting->gpus).own;
    return use.devices[rank] ? std::vector{gcds_of(rank)[*use.devices[rank]]} : gcds_of(rank);
}

bool NodeClass::is_hidden(int gcd) const {
    return all(ranks, [&](const Rank& rank) { return has(rank.denied_gcds, gcd); });
}

std::vector<std::string> NodeClass::host_names() const {
    return mapped(hosts, [](const Host* host) { return host->name; });
}

std::vector<int> NodeClass::numbers_of(const std::vector<int>& positions) const {
    return mapped(positions, [&](int i) { return number_of(i); });
}

std::optional<Unknown> NodeClass::gap_in_gpus() const {
    for (const auto& seen : gpus) {
        if (!seen) return seen.error();
        if (find_by(*seen, &SeenGpu::gcd, -1) != nullptr)
            return Unknown{"the runtime returned a GPU that the node's topology does not have"};
    }
    return std::nullopt;
}

const NodeClass* Run::login() const {
    return is_shell() ? find_where(classes, [](const NodeClass& node) { return node.software.side == Side::login; })
                      : nullptr;
}

Run derive_run(const Snapshot& snapshot) {
    std::vector<std::vector<const Host*>> kinds(snapshot.layouts.size());
    for (const Host& host : snapshot.hosts) kinds[host.layout].push_back(&host);
    std::erase_if(kinds, [](const auto& hosts) { return hosts.empty(); });
    const auto by_rank = [](const Host* left, const Host* right) { return left->ranks[0] < right->ranks[0]; };
    for (auto& hosts : kinds) std::stable_sort(hosts.begin(), hosts.end(), by_rank);
    std::stable_sort(kinds.begin(), kinds.end(), [&](const auto& left, const auto& right) {
        return left.size() != right.size() ? left.size() > right.size() : by_rank(left[0], right[0]);
    });

    Run run{snapshot, snapshot.step, snapshot.site, {}};
    run.classes.reserve(kinds.size());
    for (auto& hosts : kinds) {
        const Layout& layout = snapshot.layouts[hosts[0]->layout];
        const Hardware& hardware = snapshot.hardware[layout.hardware];
        NodeClass node{hardware, snapshot.software[layout.software], layout, std::move(hosts),
                       traces_of(hardware, layout, run.classes.empty() ? nullptr : &run.classes.back())};
        for (int i = 0; i < count_of(layout.ranks); ++i)
            node.gpus.push_back(join_gpus(hardware, layout.ranks[i], node.traces[i]));
        node.use = find_device_use(run, node);
        node.resources = find_resources(run, node);
        run.has_even_nodes = run.has_even_nodes && (run.classes.empty() || run.most_ranks == count_of(layout.ranks));
        run.most_ranks = std::max(run.most_ranks, count_of(layout.ranks));
        run.classes.push_back(std::move(node));
    }
    return run;
}

}  // namespace stepcheck
