#include "support/simulation.h"

#include "gather/tree.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

constexpr int ranks_a_node = 8;
using Mailboxes = std::map<int, std::map<int, std::string>>;

/// Ranks run from the last to the first, so all that a rank will ever receive is there when it starts.
class MailboxRelay final : public Relay {
public:
    MailboxRelay(Mailboxes& mailboxes, int rank, const std::vector<int>& dead)
        : mailboxes_(mailboxes), rank_(rank), dead_(dead) {}

    bool send(int rank, std::string bytes, const Deadline& /*deadline*/) override {
        if (has(dead_, rank)) return false;
        mailboxes_[rank][rank_] = std::move(bytes);
        return true;
    }

    std::optional<std::pair<int, std::string>> receive(const Deadline& /*deadline*/) override {
        std::map<int, std::string>& own = mailboxes_[rank_];
        if (own.empty()) return std::nullopt;
        auto message = own.extract(own.begin());
        return std::pair(message.key(), std::move(message.mapped()));
    }

private:
    Mailboxes& mailboxes_;
    int rank_;
    const std::vector<int>& dead_;
};

Snapshot run_rank(const Simulation& simulation, Mailboxes& mailboxes, int rank) {
    Snapshot part;
    if (rank % ranks_a_node == 0) {
        part = as_node_of(healthy_step(), rank / ranks_a_node, simulation.nodes);
        part.hosts[0].gpu_used_mib = mapped(numbers_below(8), [&](int gcd) { return 10 + (rank + gcd) % 3; });

        if (simulation.alter) simulation.alter(rank / ranks_a_node, part);
    }
    MailboxRelay relay(mailboxes, rank, simulation.dead_ranks);
    return gather_over_tree(relay, rank, simulation.nodes * ranks_a_node, std::move(part), Schedule(Seconds{1}));
}

void lose_last_gpu(Snapshot& node) {
    node.hardware[0].gpus.pop_back();
    node.layouts[0].ranks[5].devices->clear();
}

}  // namespace

std::map<int, std::string> Simulation::run_other_ranks() const {
    Mailboxes mailboxes;
    for (int rank = nodes * ranks_a_node - 1; rank > 0; --rank) {
        if (!has(dead_ranks, rank)) run_rank(*this, mailboxes, rank);
    }
    return std::move(mailboxes[0]);
}

Snapshot Simulation::run_rank_0(std::map<int, std::string> messages) const {
    Mailboxes mailboxes;
    mailboxes[0] = std::move(messages);
    return run_rank(*this, mailboxes, 0);
}

void make_odd_nodes(int index, Snapshot& node) {
    if (index % 25 != 7 || index >= 500) return;
    Rank& rank = node.layouts[0].ranks[3];
    switch (index / 25 % 5) {
        case 0: lose_last_gpu(node); break;
        case 1: node.hardware[0].nics.pop_back(); break;
        case 2: rank.cpus = cpus("17-23"); break;
        case 3: rank.memory = {MemoryMode::bind, {3}}; break;
        default:
            rank.devices = unknown("the HIP worker did not answer in time");
            rank.failures.push_back({WorkerKind::hip, "did not answer in time", true, ""});
    }
}

void make_unique_node(int index, Snapshot& node) {
    // The index, written in base 7, says which core each rank lacks.
    for (Rank& rank : node.layouts[0].ranks) {
        rank.cpus -= CpuSet{rank.cpus.first() + index % 7};
        rank.team = Team{rank.cpus.size(), {}};
        index /= 7;
    }
}

}  // namespace stepcheck::test
