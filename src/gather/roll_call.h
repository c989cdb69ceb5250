#pragma once

#include <functional>
#include <vector>

#include "gather/node.h"
#include "plan/plan.h"

namespace stepcheck {

/// What a rank of `stepcheck exec` tells the others on its node.
struct Card {
    RankReport report;
    Request request;
    double timeout = 0;  ///< The seconds that it will wait at most.
    STEPCHECK_RECORD(Card, report, request, timeout)
};

struct Roll {
    std::vector<Card> cards;  ///< One for each rank that came, by local id.
    /// They are all of the node's ranks. Each of them then has these same cards, and otherwise none has a whole roll.
    bool is_whole = false;
    NodeReading node;  ///< As one of them read it.
};

/// Hears from the other ranks of this node, of which only the first reads the node. `can_do_alone` says whether a rank
/// like this one has a good place without the others. While all that have come are such, it waits one second at most.
/// Where the launcher gives no count, a whole roll has at least Task::fewest_local, and no rank has come for a
/// moment.
Roll call_roll(const Task& task, const Target& target, const Card& own,
               const std::function<bool(const NodeReading&)>& can_do_alone);

}  // namespace stepcheck
