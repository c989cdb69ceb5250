#include "snapshot/fold.h"

#include <algorithm>

#include "snapshot/hash.h"

namespace stepcheck {
namespace {

template <class T>
int intern(std::vector<T>& list, std::unordered_multimap<std::size_t, int>& index, T value) {
    const std::size_t hash = hash_of(value);
    for (auto [entry, end] = index.equal_range(hash); entry != end; ++entry) {
        if (list[entry->second] == value) return entry->second;
    }
    list.push_back(std::move(value));
    return index.emplace(hash, count_of(list) - 1)->second;
}

/// Puts `list` in the order in which `users` first use it, and drops what none uses.
template <class T, class User>
void renumber(std::vector<T>& list, std::vector<User>& users, int User::*index) {
    std::vector<int> numbers(list.size(), -1);
    std::vector<T> ordered;
    for (User& user : users) {
        if (numbers[user.*index] < 0) {
            numbers[user.*index] = count_of(ordered);
            ordered.push_back(std::move(list[user.*index]));
        }
        user.*index = numbers[user.*index];
    }
    list = std::move(ordered);
}

}  // namespace

void Folder::add(Snapshot part) {
    if (whole_.hosts.empty()) {
        whole_.origin = part.origin;
        whole_.tests_transfers = part.tests_transfers;
        whole_.step = part.step;
        whole_.site = part.site;
    }
    rank_count_ += part.rank_count();
    std::vector<int> hardware;
    std::vector<int> software;
    std::vector<int> layouts;
    for (Hardware& one : part.hardware) hardware.push_back(intern(whole_.hardware, hardware_index_, std::move(one)));
    for (Software& one : part.software) software.push_back(intern(whole_.software, software_index_, std::move(one)));
    for (Layout& layout : part.layouts) {
        layout.hardware = hardware[layout.hardware];
        layout.software = software[layout.software];
        layouts.push_back(intern(whole_.layouts, layout_index_, std::move(layout)));
    }
    for (Host& host : part.hosts) {
        host.layout = layouts[host.layout];
        whole_.hosts.push_back(std::move(host));
    }
    append(whole_.transfers, part.transfers);
}

void Folder::absorb(Host& host, const Host& other) {
    Layout layout = whole_.layouts[host.layout];
    const Layout& other_layout = whole_.layouts[other.layout];
    layout.allocation.cpuset |= other_layout.allocation.cpuset;
    if (host.launcher_ranks.empty()) host.launcher_ranks = host.ranks;
    for (std::size_t i = 0; i < other.ranks.size(); ++i) {
        if (has(host.ranks, other.ranks[i])) continue;
        const Rank& rank = other_layout.ranks[i];
        const auto at = std::count_if(layout.ranks.begin(), layout.ranks.end(),
                                      [&](const Rank& earlier) { return earlier.local_id <= rank.local_id; });
        layout.ranks.insert(layout.ranks.begin() + at, rank);
        host.ranks.insert(host.ranks.begin() + at, other.ranks[i]);
        host.launcher_ranks.insert(host.launcher_ranks.begin() + at,
                                   other.launcher_ranks.empty() ? other.ranks[i] : other.launcher_ranks[i]);
        if (host.activity && other.activity)
            host.activity->ranks.insert(host.activity->ranks.begin() + at, other.activity->ranks[i]);
        if (!host.thread_cpus.empty()) {
            host.thread_cpus.insert(host.thread_cpus.begin() + at,
                                    other.thread_cpus.empty() ? std::vector<int>{} : other.thread_cpus[i]);
        }
    }
    std::erase_if(host.silent_ranks, [&](int rank) { return has(host.launcher_ranks, rank); });
    if (host.launcher_ranks == host.ranks) host.launcher_ranks.clear();
    host.layout = intern(whole_.layouts, layout_index_, std::move(layout));
}

void Folder::join_parts_of_hosts() {
    std::unordered_map<std::string, std::size_t> positions;
    std::vector<Host> joined;
    for (Host& host : whole_.hosts) {
        const auto [position, is_new] = positions.try_emplace(host.name, joined.size());
        if (!is_new) {
            Host& earlier = joined[position->second];
            const Layout& layout = whole_.layouts[earlier.layout];
            // Containers on two nodes can have one name. Then each has all of its ranks already.
            const bool full = layout.expected_ranks > 0 && count_of(layout.ranks) >= layout.expected_ranks;
            const Layout& other = whole_.layouts[host.layout];
            const bool is_one_side = whole_.software[layout.software].side == whole_.software[other.software].side;
            if (layout.hardware == other.hardware && is_one_side && (!full || has(earlier.ranks, host.ranks[0]))) {
                absorb(earlier, host);
                continue;
            }
        }
        joined.push_back(std::move(host));
    }
    whole_.hosts = std::move(joined);
}

Snapshot Folder::finish() && {
    sort_by(whole_.hosts, [](const Host& one) { return one.ranks[0]; });
    join_parts_of_hosts();
    renumber(whole_.layouts, whole_.hosts, &Host::layout);
    renumber(whole_.hardware, whole_.layouts, &Layout::hardware);
    renumber(whole_.software, whole_.layouts, &Layout::software);
    return std::move(whole_);
}

}  // namespace stepcheck
