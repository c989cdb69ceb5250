#pragma once

#include "check/attribution.h"

namespace stepcheck {

/// Answers for every check whether a better binding exists, from one plan for each class of nodes. So whichever fix is
/// pasted, it mends all that is wrong with a node's binding.
class Cures {
public:
    explicit Cures(const std::vector<Found>& all_found);

    /// Does to the findings that the plan would not cure what their checks have asked for.
    void settle(Found& found);
    /// Gives a finding that the plan cures the launch for its fix.
    void prescribe(Finding& finding, const Run& run, const NodeClass& node);

private:
    const std::optional<Plan>& plan_for(const NodeClass& node);

    std::map<const NodeClass*, std::optional<int>> threads_;
    std::map<const NodeClass*, std::optional<Plan>> plans_;
};

}  // namespace stepcheck
