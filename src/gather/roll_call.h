#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gather/node.h"

namespace stepcheck {

/// What a rank of `stepcheck exec` tells the others on its node.
struct Card {
    RankReport report;
    std::vector<std::string> request;  ///< Its options, in any form that is equal for equal ones.
    STEPCHECK_RECORD(Card, report, request)
};

struct Roll {
    std::vector<Card> cards;  ///< One for each rank that came, by local id.
    /// They are all of the node's ranks. Each of them then has these same cards, and otherwise none has a whole roll.
    bool is_whole = false;
    NodeReading node;  ///< As one of them read it.
};

/// Waits up to `patience` for the other ranks of this node. Where the launcher does not say how many there are, a whole
/// roll has at least Launch::fewest_local, and no rank has come for a moment. `read` is called in only one of them.
Roll call_roll(const Launch& launch, const Card& own, Seconds patience, const std::function<NodeReading()>& read);

/// Reads the node, or takes the reading of a rank that is making one right now. It waits for nobody to come.
NodeReading read_node_with_others(const Launch& launch, const Environment& environment);

}  // namespace stepcheck
