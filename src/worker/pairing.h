#pragma once

// Who sends to whom in `stepcheck mpi`. Every rank works out its own partners from the same list.

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/lists.h"
#include "base/pci_address.h"

namespace stepcheck {

/// Where a rank is. It travels as bytes.
struct Seat {
    std::uint64_t host = 0;
    PciAddress gpu;
    std::uint64_t has_gpu = 0;
};

inline constexpr int no_partner = -1;
inline constexpr int pairing_rounds = 5;

/// In two turns, each place of a ring meets both its neighbours. A ring of odd size stays open at one point.
inline int ring_partner(int place, int size, int turn) {
    if (turn == 0) return (place ^ 1) < size ? place ^ 1 : no_partner;
    if (size < 3 || (size % 2 == 1 && place == 0)) return no_partner;
    return (place % 2 == 1 ? place + 1 : place + size - 1) % size;
}

/// The ranks of each node that have a GPU, by its address. That puts the two GCDs of a package side by side.
inline std::vector<std::vector<int>> ranks_by_node(const std::vector<Seat>& seats) {
    std::vector<std::vector<int>> nodes;
    std::unordered_map<std::uint64_t, std::size_t> node_of_host;
    for (int rank = 0; rank < count_of(seats); ++rank) {
        if (seats[rank].has_gpu == 0) continue;
        const auto [entry, is_new] = node_of_host.try_emplace(seats[rank].host, nodes.size());
        if (is_new) nodes.emplace_back();
        nodes[entry->second].push_back(rank);
    }
    for (std::vector<int>& ranks : nodes) {
        sort_by(ranks, [&](int one) { return seats[one].gpu; });
    }
    return nodes;
}

/// A rank's partner in each round: three in its node, then its like on the two neighbouring nodes.
/// No pair meets twice, and there are at most 2.5 pairs for each rank.
inline std::array<int, pairing_rounds> partners_of(int rank, const std::vector<Seat>& seats) {
    if (seats[rank].has_gpu == 0) return {no_partner, no_partner, no_partner, no_partner, no_partner};
    const std::vector<std::vector<int>> nodes = ranks_by_node(seats);
    const int node = indices_where(nodes, [&](const std::vector<int>& ranks) { return has(ranks, rank); }).front();
    const int place = indices_where(nodes[node], [&](int other) { return other == rank; }).front();
    const int size = count_of(nodes[node]);
    const auto at = [&](int other_node, int other_place) {
        if (other_node == no_partner || other_place == no_partner) return no_partner;
        return other_place < count_of(nodes[other_node]) ? nodes[other_node][other_place] : no_partner;
    };
    return {at(node, ring_partner(place, size, 0)), at(node, ring_partner(place, size, 1)), at(node, place ^ 2),
            at(ring_partner(node, count_of(nodes), 0), place), at(ring_partner(node, count_of(nodes), 1), place)};
}

}  // namespace stepcheck
