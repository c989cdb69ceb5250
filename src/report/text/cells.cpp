#include "report/text/cells.h"

#include "base/cpu_set.h"
#include "base/format.h"
#include "base/output.h"
#include "base/text.h"
#include "derive/locality.h"
#include "derive/resources.h"
#include "derive/run.h"

namespace stepcheck {

std::string ordered_ranges(const std::vector<int>& numbers) {
    return std::is_sorted(numbers.begin(), numbers.end()) ? number_ranges(numbers) : join_numbers(numbers);
}

Span distance_cell(const NodeClass& node, int i) {
    if (!node.gpus[i]) return {node.hardware.gpus.empty() ? "" : "unknown", Style::warning};
    if (node.gpus[i]->empty() || (node.ranks[i].sighting && node.used_by(i).empty()))
        return {node.hardware.gpus.empty() ? "" : "none", Style::dim};
    const std::vector<int> gcds = node.used_by(i);
    const std::optional<Distance> how_far = reach_of(node, i);
    if (!how_far) return {"unplaced", Style::dim};
    if (how_far == Distance::unbound) return {"(unbound)", Style::dim};
    if (gcds.size() == node.hardware.gpus.size() && gcds.size() > 1) return {"any of all"};
    if (*how_far == Distance::nearest) return {"nearest", Style::good};
    if (*how_far == Distance::other_l3) return {"other L3"};
    const CpuSet near = wired_to(node.hardware, gcds);
    return {strfmt("far (NUMA {})", number_ranges(numa_domains_of(node.hardware, near))), Style::warning};
}

}  // namespace stepcheck
