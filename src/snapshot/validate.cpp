#include "snapshot/validate.h"

#include <limits>

#include "base/error.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/host_list.h"
#include "model/activity.h"

namespace stepcheck {
namespace {

constexpr int most_ranks = 4'000'000;
constexpr int most_ranks_on_a_node = 2048;
constexpr int most_devices = 256;
constexpr int most_threads = 65536;

void require_range(long long value, long long least, long long most, const char* what) {
    if (value < least || value > most) throw InputError(strfmt("{} is {}, outside {} to {}", what, value, least, most));
}

template <class List>
void require_index(int index, const List& list, const char* what) {
    require_range(index, 0, count_of(list) - 1, what);
}

template <class List>
void require_empty_or_sized(const List& list, std::size_t size, const char* what) {
    if (!list.empty() && list.size() != size)
        throw InputError(strfmt("{} has {} entries, not {}", what, list.size(), size));
}

void validate_hardware(const Hardware& hardware) {
    require_range(count_of(hardware.cores), 0, CpuSet::capacity, "the number of cores");
    require_range(count_of(hardware.l3_groups), 0, 1024, "the number of L3 groups");
    require_range(count_of(hardware.numa), 0, 1024, "the number of NUMA domains");
    require_range(count_of(hardware.gpus), 0, most_devices, "the number of GPUs");
    require_range(count_of(hardware.nics), 0, most_devices, "the number of NICs");
    CpuSet seen;
    for (const CpuSet& core : hardware.cores) {
        if (core.empty() || seen.intersects(core)) throw InputError("a core is empty, or shares a CPU with another");
        seen |= core;
    }
    for (const Gpu& gpu : hardware.gpus) {
        require_range(gpu.package, -1, most_devices, "a GPU's package");
        require_range(gpu.partition, 0, most_devices, "a GPU's partition");
    }
    for (const GpuLink& link : hardware.links) {
        require_index(link.from, hardware.gpus, "a link's GCD");
        require_index(link.to, hardware.gpus, "a link's GCD");
    }
}

void validate_sighting(const Rank& rank, const Hardware& hardware, Origin origin) {
    if (rank.sighting.has_value() != (origin == Origin::observed))
        throw InputError("a rank has a sighting exactly if the origin is 'observed'");
    if (!rank.sighting) return;
    for (const int gcd : or_empty(rank.sighting->gpus).touched()) require_index(gcd, hardware.gpus, "a GCD in use");
}

void validate_activity(const Activity& activity, const Layout& layout, const Hardware& hardware) {
    constexpr int most_percent = 100 * most_threads / 16;
    constexpr int most_mib = 1 << 24;
    require_range(count_of(activity.ranks), count_of(layout.ranks), count_of(layout.ranks),
                  "the number of watched ranks");
    require_range(count_of(activity.gpus), 0, most_devices, "the number of watched GPUs");
    if (!(activity.seconds >= 0 && activity.seconds < 1e9))
        throw InputError("the time that was watched is out of range");
    for (const RankFigures& rank : activity.ranks) {
        for (const int figure : {rank.workers, rank.busy_threads.value_or(0), rank.cpu_percent, rank.workers_percent,
                                 rank.wait_percent, rank.wait_percent_ever})
            require_range(figure, 0, most_percent, "a figure of a rank");
    }
    for (const GpuFigures& gpu : activity.gpus) {
        require_index(gpu.gcd, hardware.gpus, "a watched GCD");
        for (const std::optional<int>& mib : {gpu.used_mib, gpu.total_mib})
            require_range(mib.value_or(0), 0, most_mib, "a GPU's memory");
        for (const int figure : flattened<int>({gpu.loads, {gpu.load_percent.value_or(0), gpu.watts.value_or(0)}}))
            require_range(figure, 0, most_percent, "a GPU's load or power");
    }
}

void validate_layout(const Layout& layout, const Snapshot& snapshot) {
    require_index(layout.hardware, snapshot.hardware, "a layout's hardware");
    require_index(layout.software, snapshot.software, "a layout's software");
    require_range(count_of(layout.ranks), 1, most_ranks_on_a_node, "the number of ranks on a node");
    require_range(layout.expected_ranks, 0, most_ranks, "the number of ranks expected on a node");
    const Allocation& allocation = layout.allocation;
    for (const std::optional<int>& count :
         {allocation.job_cpu_count, allocation.step_cpu_count, allocation.gpu_count}) {
        require_range(count.value_or(0), 0, most_threads, "a count in the allocation");
    }
    for (const Rank& rank : layout.ranks) {
        for (const int gcd : rank.denied_gcds)
            require_index(gcd, snapshot.hardware[layout.hardware].gpus, "a denied GCD");
        validate_sighting(rank, snapshot.hardware[layout.hardware], snapshot.origin);
        if (rank.devices) require_range(count_of(*rank.devices), 0, most_devices, "the number of GPUs of a rank");
        for (const int number : {rank.local_id, rank.local_rank.value_or(0)})
            require_range(number, 0, std::numeric_limits<int>::max(), "a local rank");
        if (!rank.team) continue;
        require_range(rank.team->size, 1, most_threads, "the number of threads");
        require_empty_or_sized(rank.team->pinned, rank.team->size, "a list of threads");
    }
}

void validate_host(const Host& host, const Snapshot& snapshot) {
    require_index(host.layout, snapshot.layouts, "a host's layout");
    const Layout& layout = snapshot.layouts[host.layout];
    const std::size_t gpus = snapshot.hardware[layout.hardware].gpus.size();
    require_range(count_of(host.ranks), count_of(layout.ranks), count_of(layout.ranks), "the number of a host's ranks");
    for (const int rank : host.ranks) require_range(rank, 0, most_ranks, "a rank");
    require_empty_or_sized(host.launcher_ranks, host.ranks.size(), "launcher_ranks");
    require_empty_or_sized(host.thread_cpus, host.ranks.size(), "thread_cpus");
    require_empty_or_sized(host.gpu_uuids, gpus, "gpu_uuids");
    require_empty_or_sized(host.gpu_used_mib, gpus, "gpu_used_mib");
    if (host.activity.has_value() != (snapshot.origin == Origin::observed))
        throw InputError("a host has an activity exactly if the origin is 'observed'");
    if (host.activity) validate_activity(*host.activity, layout, snapshot.hardware[layout.hardware]);
}

void validate_transfer(const Transfer& transfer) {
    require_range(transfer.from, 0, most_ranks, "a transfer's rank");
    require_range(transfer.to, -1, most_ranks, "a transfer's partner");
    for (const int figure : {transfer.nanoseconds, transfer.megabytes_per_second, transfer.staged_nanoseconds,
                             transfer.staged_megabytes_per_second}) {
        require_range(figure, 0, std::numeric_limits<int>::max(), "a transfer's time or rate");
    }
}

}  // namespace

void validate_snapshot(const Snapshot& snapshot) {
    if (snapshot.step.watch.has_value() != (snapshot.origin == Origin::observed))
        throw InputError("a step has a watch exactly if the origin is 'observed'");
    require_range(snapshot.step.size, 0, most_ranks, "the number of ranks");
    require_range(snapshot.step.nodes, 0, max_hosts, "the number of nodes");
    require_range(count_of(snapshot.hosts), 1, max_hosts, "the number of hosts");
    for (const Hardware& hardware : snapshot.hardware) validate_hardware(hardware);
    for (const Layout& layout : snapshot.layouts) validate_layout(layout, snapshot);
    for (const Host& host : snapshot.hosts) validate_host(host, snapshot);
    for (const Transfer& transfer : snapshot.transfers) validate_transfer(transfer);
}

}  // namespace stepcheck
