#pragma once

#include "derive/run.h"

namespace stepcheck {

/// For each group of nodes, the value that most of its hosts have. A tie goes to the greater value if `more_is_usual`,
/// and else to that of the first node.
template <class Group, class Value>
auto usual_values(const Run& run, Group group_of, Value value_of, bool more_is_usual = true) {
    const auto ballots =
        mapped(run.classes, [&](const NodeClass& node) { return std::pair(group_of(node), value_of(node)); });
    using Ballot = typename decltype(ballots)::value_type;
    std::map<Ballot, std::size_t> votes;
    for (std::size_t i = 0; i < ballots.size(); ++i) votes[ballots[i]] += run.classes[i].hosts.size();
    std::map<typename Ballot::first_type, typename Ballot::second_type> usual;
    for (const auto& [group, value] : ballots) {
        auto& best = usual.try_emplace(group, value).first->second;
        if (votes[{group, value}] + (more_is_usual && value > best ? 1 : 0) > votes[{group, best}]) best = value;
    }
    return usual;
}

}  // namespace stepcheck
