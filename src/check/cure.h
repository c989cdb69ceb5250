#pragma once

#include "check/attribution.h"
#include "plan/remedy.h"

namespace stepcheck {

/// Answers for every check whether a better binding exists, within the job or with a better request. It chooses one
/// remedy for each class of nodes, so the fixes of a report agree with each other.
class Cures {
public:
    Cures(const Run& run, const std::vector<Found>& all_found);

    /// Does to the findings that the remedy would not cure what their checks have asked for.
    void settle(Found& found);
    /// Gives a finding that the remedy cures its fix.
    void prescribe(Finding& finding, const NodeClass& node);

private:
    /// All that the findings of one class of nodes ask for, and what there is for that.
    struct Case {
        std::vector<std::pair<Rebinding, Severity>> wanted;
        std::optional<std::vector<Remedy>> remedies;
    };

    const std::vector<Remedy>& remedies_for(const NodeClass& node);
    /// The one that takes nothing away and cures most. With `for_cores`, only a lack of cores counts. Null if none.
    const Remedy* best_remedy(const NodeClass& node, bool for_cores = false);
    Fix fix_by_options(const NodeClass& node, const Fix& whole_fix);

    const Run& run_;
    std::map<const NodeClass*, Case> cases_;
};

}  // namespace stepcheck
