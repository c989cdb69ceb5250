#include "report/report.h"

#include <algorithm>

namespace stepcheck {

std::vector<RankRef> ranks_in_order(const Run& run) {
    std::vector<RankRef> ranks;
    for (const NodeClass& node : run.classes) {
        for (const Host* host : node.hosts) {
            for (int position = 0; position < count_of(node.ranks); ++position)
                ranks.push_back({&node, host, position});
        }
    }
    sort_by(ranks, &RankRef::number);
    return ranks;
}

}  // namespace stepcheck
