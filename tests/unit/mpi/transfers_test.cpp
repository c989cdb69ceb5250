#include "derive/transfers.h"

#include <set>

#include "support/assertions.h"
#include "support/jobs.h"
#include "worker/pairing.h"

namespace stepcheck::test {
namespace {

/// The pairs of all rounds. It fails the test where two ranks disagree, or meet twice.
std::set<std::pair<int, int>> all_pairs(const std::vector<Seat>& seats) {
    const auto partners = mapped(numbers_below(count_of(seats)), [&](int rank) { return partners_of(rank, seats); });
    std::set<std::pair<int, int>> pairs;
    for (int rank = 0; rank < count_of(seats); ++rank) {
        for (int round = 0; round < pairing_rounds; ++round) {
            const int partner = partners[rank][round];
            if (partner == no_partner) continue;
            EXPECT_NE(partner, rank);
            EXPECT_EQ(partners[partner][round], rank);
            EXPECT_TRUE(rank > partner || pairs.emplace(rank, partner).second);
        }
    }
    return pairs;
}

/// The pairs that the test would make on nodes like this step's, all intact and equally fast.
Snapshot tested_nodes(const Snapshot& node, int nodes) {
    Snapshot snapshot = job_of(mapped(numbers_below(nodes), [&](int index) { return as_node_of(node, index, nodes); }));
    snapshot.tests_transfers = true;
    std::vector<Seat> seats;
    for (std::uint64_t host = 0; host < static_cast<std::uint64_t>(nodes); ++host) {
        for (const Rank& rank : node.layouts[0].ranks) seats.push_back({host, rank.devices->front().pci, 1});
    }
    for (const auto& [from, to] : all_pairs(seats)) {
        snapshot.transfers.push_back({Stage::pair, from, to, seats[from].gpu, seats[to].gpu,
                                      seats[from].host == seats[to].host, Outcome::intact, "", true, 2000, 20000, 9000,
                                      8000});
    }
    return snapshot;
}

TEST(Pairing, IsMutualLinearAndLeavesNoRankWithAGpuOut) {
    for (int nodes = 1; nodes <= 5; ++nodes) {
        for (int size = 2; size <= 9 * nodes; ++size) {
            std::vector<Seat> seats;
            for (unsigned rank = 0; rank < static_cast<unsigned>(size); ++rank) {
                seats.push_back({rank % nodes, {0, rank * 7 % 5, 0, 0}, rank == 2 ? 0U : 1U});
            }
            const auto pairs = all_pairs(seats);
            EXPECT_LE(pairs.size() * 2, seats.size() * 5);
            for (int rank = 0; rank < size; ++rank) {
                EXPECT_EQ(any(pairs, [&](auto pair) { return pair.first == rank || pair.second == rank; }), rank != 2);
            }
        }
    }
}

TEST(LinkClasses, CoverEveryPackageAndTheNetwork) {
    const Snapshot snapshot = tested_nodes(healthy_step(), 4);
    const std::vector<LinkClass> classes = link_classes(derive_run(snapshot));
    EXPECT_EQ(classes.front().name, "in a package");
    EXPECT_EQ(classes.front().pairs.size(), 4 * 4);
    EXPECT_THAT(classes[1].name, HasSubstr("in a node"));
    EXPECT_EQ(classes.back().name, "between nodes");
    EXPECT_EQ(classes.back().pairs.size(), 4 * 8);
}

TEST(TransferSlow, NamesAnOutlierOfItsOwnClassOnly) {
    Snapshot snapshot = tested_nodes(healthy_step(), 4);
    for (Transfer& pair : snapshot.transfers) pair.megabytes_per_second = pair.same_host ? 100000 : 20000;
    EXPECT_THAT(alarms(snapshot), IsEmpty());
    for (Transfer& pair : snapshot.transfers) {
        if (pair.from == 1 && pair.to == 9) pair.megabytes_per_second = 9000;
    }
    const Finding slow = finding(snapshot, "transfer-slow");
    EXPECT_THAT(slow.ranks, ElementsAre(1, 9));
    EXPECT_EQ(slow.hosts.size(), 2);
}

TEST(TransferFailed, BlamesTheCrashNotThoseWhoWaitedAndKnowsTheCause) {
    Snapshot node = healthy_step();
    confine_to_own_gpus(node);
    Snapshot snapshot = tested_nodes(node, 2);
    for (Transfer& pair : snapshot.transfers)
        pair.outcome = pair.from == 2 && pair.to == 3 ? Outcome::crashed : Outcome::hung;
    EXPECT_THAT(finding(snapshot, "transfer-failed").ranks, ElementsAre(2, 3));
    EXPECT_THAT(finding(snapshot, "transfer-failed").evidence.at(1), HasSubstr("device cgroups"));

    for (Transfer& pair : snapshot.transfers) pair.outcome = pair.same_host ? Outcome::intact : Outcome::hung;
    EXPECT_THAT(finding(snapshot, "transfer-failed").evidence.at(1), HasSubstr("network"));
}

}  // namespace
}  // namespace stepcheck::test
