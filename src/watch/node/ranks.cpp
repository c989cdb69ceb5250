#include "watch/node/ranks.h"

#include <map>

#include "base/lists.h"
#include "watch/node/processes.h"

namespace stepcheck {
namespace {

/// Null at the top of its family.
const Process* parent_in_family(const Processes& processes, const Process& process) {
    const auto parent = processes.find(process.parent);
    return parent != processes.end() && parent->second.family == process.family ? &parent->second : nullptr;
}

template <class Predicate>
const Process* nearest_ancestor(const Processes& processes, const Process& process, Predicate predicate) {
    const Process* ancestor = parent_in_family(processes, process);
    while (ancestor != nullptr && !predicate(*ancestor)) ancestor = parent_in_family(processes, *ancestor);
    return ancestor;
}

/// The busiest, or the process that it is a copy of.
const Process* busiest(const Processes& processes, const std::vector<const Process*>& family) {
    // What a wrapper spends on starting counts for nothing, and then the latest to start is the program.
    const auto merit = [](const Process* one) {
        return std::tuple(std::max(one->cpu_seconds, 0.2), one->started, one->id);
    };
    const Process* main = std::ranges::max(family, {}, merit);
    for (const Process* parent = nullptr;
         (parent = parent_in_family(processes, *main)) != nullptr && parent->program == main->program;)
        main = parent;
    return main;
}

std::vector<FoundRank> ranks_of_family(const Processes& processes, const std::vector<const Process*>& family,
                                       const std::set<int>& gpu_users, bool is_launcher) {
    const auto uses_gpu = [&](const Process& process) { return gpu_users.contains(process.id); };
    std::vector<FoundRank> ranks;
    for (const Process* const process : family) {
        if (!uses_gpu(*process)) continue;
        // Lightning's rank 0 starts the others. A data loader that touches a GPU has its parent's variables.
        const Process* const parent = nearest_ancestor(processes, *process, uses_gpu);
        if (parent == nullptr || parent->local_rank != process->local_rank) ranks.push_back({process, {}, true});
    }
    if (ranks.empty() && !is_launcher) ranks.push_back({busiest(processes, family)});
    sort_by(ranks, [](const FoundRank& rank) { return std::tie(rank.main->local_rank, rank.main->started); });

    const auto rank_of = [&](const Process& process) { return find_by(ranks, &FoundRank::main, &process); };
    for (const Process* const process : family) {
        if (rank_of(*process) != nullptr) continue;
        if (const Process* const main = nearest_ancestor(processes, *process, rank_of))
            rank_of(*main)->workers.push_back(process);
    }
    return ranks;
}

}  // namespace

std::vector<FoundRank> find_ranks(const Processes& processes, const std::set<int>& gpu_users,
                                  std::set<std::string>& launchers) {
    std::map<std::string, std::vector<const Process*>> families;
    for (const auto& [id, process] : processes) {
        if (!process.family.empty()) families[process.family].push_back(&process);
    }
    std::erase_if(launchers, [&](const std::string& family) { return !families.contains(family); });
    for (const auto& [family, members] : families) {
        const std::string above = family.substr(0, family.rfind('/'));
        if (above != family && families.contains(above)) launchers.insert(above);
    }
    std::vector<FoundRank> ranks;
    for (const auto& [family, members] : families)
        append(ranks, ranks_of_family(processes, members, gpu_users, launchers.contains(family)));
    return ranks;
}

}  // namespace stepcheck
