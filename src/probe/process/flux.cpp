#include "probe/process/flux.h"

#include "os/child.h"

namespace stepcheck {

bool is_in_flux_allocation(const Environment& environment) {
    return environment.has("FLUX_URI") && !environment.has("FLUX_PROXY_REMOTE");
}

Fact<int> flux_node_count(const Environment& environment) {
    // In a task, the instance may be the whole machine's.
    if (const std::optional<int> nodes = environment.number("FLUX_JOB_NNODES"); nodes > 0) return *nodes;
    Child flux = Child::spawn({"flux", "getattr", "size"}, environment);
    if (const Ending ending = flux.finish(Deadline::after(Seconds{2})); !ending.succeeded())
        return unknown("'flux getattr size' " + ending.describe());
    if (const std::optional<int> nodes = to_int(trim(flux.output())); nodes > 0) return *nodes;
    return unknown("'flux getattr size' gave no number");
}

}  // namespace stepcheck
