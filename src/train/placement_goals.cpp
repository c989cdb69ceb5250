#include "train/placement_goals.h"

#include "base/format.h"
#include "check/needs.h"
#include "derive/locality.h"
#include "derive/terms.h"

namespace stepcheck {
namespace {

std::string numbered_ranks(const NodeClass& node, const std::vector<int>& positions) {
    return shorten(numbered("rank", node.numbers_of(positions)), 66);
}

/// Describes the first rank that `flaw_of` has words for, and names the others.
Shortfall each_rank(const NodeClass& node, const std::function<std::string(int)>& flaw_of) {
    std::vector<int> flawed = ranks_where(node, [&](int i) { return !flaw_of(i).empty(); });
    if (flawed.empty()) return "";
    const std::string example = strfmt("rank {} {}", node.number_of(flawed.front()), flaw_of(flawed.front()));
    flawed.erase(flawed.begin());
    return flawed.empty() ? example : strfmt("{}; also off: {}", example, numbered_ranks(node, flawed));
}

/// The same where every rank must see a GPU to be judged at all.
Shortfall each_rank_with_gpus(const NodeClass& node, const std::function<std::string(int)>& flaw_of) {
    if (const auto gap = node.gap_in_gpus()) return unknown(gap->reason);
    return each_rank(node, [&](int i) { return node.gcds_of(i).empty() ? "sees no GPU" : flaw_of(i); });
}

std::string thread_flaw(const Hardware& hardware, const Team& team, int wanted) {
    if (team.size != wanted) return "has " + counted(team.size, "thread");
    const auto stays = [&](const Thread& thread) { return core_count(hardware, thread.cpus) == 1; };
    if (team.pinned.empty() || !all(team.pinned, stays)) return "has threads that can move between cores";
    CpuSet used;
    for (const Thread& thread : team.pinned) used |= thread.cpus;
    if (core_count(hardware, used) == wanted) return "";
    return strfmt("has its {} threads on {}", wanted, core_words(hardware, used));
}

}  // namespace

std::optional<int> wanted_ranks(const Aim& aim, const Hardware& hardware) {
    if (!aim.shares_out_gpus()) return aim.ranks;
    return count_of(hardware.gpus) * aim.ranks_per_gpu.value_or(1) / aim.gpus_per_rank.value_or(1);
}

CpuSet first_cores(const Hardware& hardware) {
    CpuSet cpus;
    for (const CpuSet& group : hardware.l3_groups) cpus.insert(group.first());
    return whole_cores(hardware, cpus);
}

Shortfall judge_rank_count(const Aim& aim, const NodeClass& node) {
    if (count_of(node.ranks) == wanted_ranks(aim, node.hardware)) return "";
    const std::string gpus = aim.shares_out_gpus() ? " for " + counted(count_of(node.hardware.gpus), "GCD") : "";
    return strfmt("{} has {}{}", node.hosts.front()->name, counted(count_of(node.ranks), "rank"), gpus);
}

Shortfall judge_rank_order(const Aim& /*aim*/, const NodeClass& node) {
    for (const Host* host : node.hosts) {
        const auto [least, most] = std::minmax_element(host->ranks.begin(), host->ranks.end());
        if (*most - *least >= count_of(host->ranks))
            return strfmt("{} has ranks {}", host->name, shorten(number_ranges(host->ranks), 60));
    }
    return "";
}

Shortfall judge_own_cores(const Aim& aim, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    const auto cores = mapped(node.ranks, [&](const Rank& rank) { return whole_cores(hardware, rank.cpus); });
    return each_rank(node, [&](int i) -> std::string {
        const std::vector<int> rivals =
            ranks_where(node, [&](int j) { return j != i && cores[j].intersects(cores[i]); });
        if (!rivals.empty()) {
            CpuSet shared;
            for (const int j : rivals) shared |= cores[i] & cores[j];
            return strfmt("shares {} with {}", core_words(hardware, shared), numbered_ranks(node, rivals));
        }
        return core_count(hardware, cores[i]) < aim.cores ? "has only " + core_words(hardware, cores[i]) : "";
    });
}

Shortfall judge_first_cores(const Aim& /*aim*/, const NodeClass& node) {
    const CpuSet firsts = first_cores(node.hardware);
    return each_rank(node, [&](int i) {
        const CpuSet taken = node.ranks[i].cpus & firsts;
        return taken.empty() ? "" : "may run on " + core_words(node.hardware, taken);
    });
}

Shortfall judge_threads(const Aim& aim, const NodeClass& node) {
    if (const auto gap = first_gap({Need::teams}, node)) return unknown(gap->reason);
    return each_rank(node,
                     [&](int i) { return thread_flaw(node.hardware, *node.ranks[i].team, aim.threads.value_or(1)); });
}

Shortfall judge_gpu_shares(const Aim& aim, const NodeClass& node) {
    Shortfall counts = each_rank_with_gpus(node, [&](int i) {
        const int seen = count_of(sorted_set(node.gcds_of(i)));
        return seen == aim.gpus_per_rank.value_or(1) ? "" : "sees " + counted(seen, "GCD");
    });
    if (counts != "") return counts;
    std::vector<int> unused;
    for (int gcd = 0; gcd < count_of(node.hardware.gpus); ++gcd) {
        const std::vector<int> users = ranks_where(node, [&](int i) { return has(node.gcds_of(i), gcd); });
        if (count_of(users) > aim.ranks_per_gpu.value_or(1))
            return strfmt("{} share GCD {}", numbered_ranks(node, users), gcd);
        if (count_of(users) < aim.ranks_per_gpu.value_or(1)) unused.push_back(gcd);
    }
    return unused.empty() ? "" : "too few ranks see " + gcd_words(node.hardware, unused);
}

Shortfall judge_local_devices(const Aim& /*aim*/, const NodeClass& node) {
    return each_rank_with_gpus(node, [&](int i) -> std::string {
        const int seen = count_of(node.gcds_of(i));
        if (seen <= node.ranks[i].local_id)
            return strfmt("sees {}, so device {} fails", counted(seen, "GPU"), node.ranks[i].local_id);
        const std::vector<int> others =
            ranks_where(node, [&](int j) { return j != i && node.used_by(j) == node.used_by(i); });
        return others.empty() ? ""
                              : strfmt("shares {} with {}", gcd_words(node.hardware, node.used_by(i)),
                                       numbered_ranks(node, others));
    });
}

Shortfall judge_packages(const Aim& /*aim*/, const NodeClass& node) {
    return each_rank_with_gpus(node, [&](int i) {
        const std::vector<int> gcds = node.gcds_of(i);
        const auto packages = sorted_set(mapped(gcds, [&](int gcd) { return node.hardware.gpus[gcd].package; }));
        return packages.size() == 1
                   ? ""
                   : strfmt("sees {}, in {} packages", gcd_words(node.hardware, gcds), packages.size());
    });
}

Shortfall judge_gpu_order(const Aim& aim, const NodeClass& node) {
    return each_rank_with_gpus(node, [&](int i) {
        const std::vector<int> gcds = sorted_set(node.gcds_of(i));
        const int share = aim.gpus_per_rank.value_or(1);
        const int first = i / aim.ranks_per_gpu.value_or(1) * share;
        return gcds.front() == first && gcds.back() < first + share ? "" : "sees " + gcd_words(node.hardware, gcds);
    });
}

Shortfall judge_nearness(const Aim& aim, const NodeClass& node) {
    const Hardware& hardware = node.hardware;
    const auto gcds = [&](int i) { return aim.local_rank_device ? node.used_by(i) : node.gcds_of(i); };
    const auto how_far = [&](int i) { return distance(hardware, node.ranks[i].cpus, gcds(i)); };
    if (!ranks_where(node, [&](int i) { return !gcds(i).empty() && !how_far(i); }).empty())
        return unknown("the place of a GPU is unknown");
    return each_rank_with_gpus(node, [&](int i) -> std::string {
        const CpuSet& cpus = node.ranks[i].cpus;
        std::vector<int> strays = gcds(i);
        std::erase_if(
            strays, [&](int gcd) { return whole_domains(hardware, cpus).intersects(hardware.gpus[gcd].nearest_cpus); });
        if (how_far(i) == Distance::nearest && strays.empty()) return "";
        const char* const gap = !strays.empty()               ? "in another NUMA domain"
                                : how_far(i) == Distance::far ? "near only some of those cores"
                                                              : "wired to another L3 group";
        return strfmt("runs on {} and {} {}, {}", core_words(hardware, cpus), aim.local_rank_device ? "uses" : "sees",
                      gcd_words(node.hardware, strays.empty() ? gcds(i) : strays), gap);
    });
}

}  // namespace stepcheck
