#include "derive/transfers.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/format.h"

namespace stepcheck {
namespace {

/// A rank that hangs is usually waiting for one that failed otherwise, and one that hangs between stages always is.
int blame(const Transfer& transfer) {
    if (transfer.outcome == Outcome::intact || transfer.outcome == Outcome::skipped) return 0;
    if (transfer.outcome != Outcome::hung) return 3;
    return transfer.stage == Stage::barrier ? 1 : 2;
}

std::optional<Unknown> transfer_gap(const std::vector<Transfer>& transfers, int pairs) {
    for (const Transfer& transfer : transfers) {
        if (transfer.outcome == Outcome::skipped) return Unknown{transfer.detail};
    }
    const auto is_sound_collective = [](const Transfer& t) {
        return t.stage == Stage::collective && t.outcome == Outcome::intact;
    };
    if (pairs > 0 && any(transfers, is_sound_collective)) return std::nullopt;
    return Unknown{"the test did not run to its end"};
}

/// A class's place in the table, and its name.
using LinkKind = std::pair<int, std::string>;

LinkKind link_kind(const Transfer& pair, const Hardware* hardware) {
    if (!pair.same_host) return {5, "between nodes"};
    if (pair.from_gpu == pair.to_gpu) return {0, "same GPU"};
    const auto gcds_at = [&](const PciAddress& address) {
        return indices_where(hardware->gpus, [&](const Gpu& gpu) { return gpu.pci.slot() == address.slot(); });
    };
    if (hardware == nullptr || gcds_at(pair.from_gpu).empty() || gcds_at(pair.to_gpu).empty()) return {4, "in a node"};
    const std::vector<int> one = gcds_at(pair.from_gpu);
    const std::vector<int> other = gcds_at(pair.to_gpu);
    if (hardware->gpus[one.front()].package == hardware->gpus[other.front()].package) return {1, "in a package"};
    for (const GpuLink& link : hardware->links) {
        if ((has(one, link.from) && has(other, link.to)) || (has(one, link.to) && has(other, link.from))) {
            return {2, strfmt("in a node, xGMI of {} GB/s", link.megabytes_per_second / 1000)};
        }
    }
    return hardware->links.empty() ? LinkKind{4, "in a node"} : LinkKind{3, "in a node, no direct link"};
}

}  // namespace

TransferSummary summarize_transfers(const Run& run) {
    const std::vector<Transfer>& transfers = run.snapshot.transfers;
    TransferSummary summary;
    for (const Transfer& transfer : transfers) {
        if (blame(transfer) > (summary.fault == nullptr ? 0 : blame(*summary.fault))) summary.fault = &transfer;
        if (transfer.stage != Stage::pair || transfer.outcome != Outcome::intact) continue;
        ++summary.pairs;
        summary.cpu_reads_device = summary.cpu_reads_device || transfer.cpu_reads_device;
    }
    for (const Transfer& transfer : transfers) {
        if (summary.fault == nullptr || blame(transfer) != blame(*summary.fault)) continue;
        summary.faulty_ranks.push_back(transfer.from);
        if (transfer.to >= 0) summary.faulty_ranks.push_back(transfer.to);
    }
    summary.faulty_ranks = sorted_set(std::move(summary.faulty_ranks));
    summary.gap = transfer_gap(transfers, summary.pairs);
    if (!summary.gap && run.snapshot.rank_count() < run.step.size)
        summary.gap = Unknown{"not every rank's results arrived"};
    return summary;
}

int LinkClass::median(int Transfer::*figure) const {
    return median_of(mapped(pairs, [&](const Transfer* pair) { return pair->*figure; }));
}

std::vector<const Transfer*> LinkClass::outliers() const {
    constexpr std::size_t fewest_for_a_norm = 4;
    if (pairs.size() < fewest_for_a_norm) return {};
    const int limit = median(&Transfer::megabytes_per_second) / 2;
    std::vector<const Transfer*> slow = pairs;
    std::erase_if(slow, [&](const Transfer* pair) { return pair->megabytes_per_second >= limit; });
    sort_by(slow, &Transfer::megabytes_per_second);
    return slow;
}

std::vector<LinkClass> link_classes(const Run& run) {
    if (run.snapshot.transfers.empty()) return {};
    std::unordered_map<int, const Hardware*> hardware_of_rank;
    for (const NodeClass& node : run.classes) {
        for (const Host* host : node.hosts) {
            for (const int rank : host->ranks) hardware_of_rank[rank] = &node.hardware;
        }
    }
    std::map<LinkKind, std::vector<const Transfer*>> classes;
    for (const Transfer& pair : run.snapshot.transfers) {
        if (pair.stage != Stage::pair || pair.outcome != Outcome::intact) continue;
        classes[link_kind(pair, hardware_of_rank[pair.from])].push_back(&pair);
    }
    return mapped(classes, [](const auto& entry) { return LinkClass{entry.first.second, entry.second}; });
}

std::vector<std::string> hosts_of_ranks(const Run& run, const std::vector<int>& ranks) {
    const std::unordered_set<int> wanted(ranks.begin(), ranks.end());
    std::vector<std::string> names;
    for (const Host& host : run.snapshot.hosts) {
        if (any(host.ranks, [&](int rank) { return wanted.contains(rank); })) names.push_back(host.name);
    }
    return names;
}

}  // namespace stepcheck
