#include "watch/launches.h"

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "model/rank.h"
#include "model/site.h"
#include "model/snapshot.h"
#include "slurm/records.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Processes that one task has started, or several copies of one launcher, have the same numbers. They keep those as
/// the launcher's.
void number_ranks(Snapshot& snapshot) {
    const auto numbers = sorted_set(flattened(mapped(snapshot.hosts, [](const Host& host) { return host.ranks; })));
    const bool repeats = count_of(numbers) < snapshot.rank_count();
    if (repeats || snapshot.step.size < snapshot.rank_count() || is_heterogeneous(snapshot.step))
        snapshot.step.size = snapshot.rank_count();
    if (!repeats) return;
    int next = 0;
    for (Host& host : snapshot.hosts) {
        if (snapshot.step.launcher != Launcher::none) host.launcher_ranks = host.ranks;
        for (int& number : host.ranks) number = next++;
    }
}

bool uses_gpus(const Snapshot& snapshot) {
    return any(snapshot.layouts, [](const Layout& layout) {
        return any(layout.ranks, [](const Rank& rank) { return !or_empty(rank.sighting->gpus).own.empty(); });
    });
}

}  // namespace

void LaunchFolder::add(Snapshot part, const JobRecord* job) {
    Step& step = part.step;
    const bool spans_steps = step.launcher == Launcher::mpirun || step.id.empty();
    Parts& parts = launches_[strfmt("{} {}", step.launcher, spans_steps ? step.run : step.id)];
    parts.watch.is_spawned = parts.watch.is_spawned || step.watch->is_spawned;
    if (job != nullptr) {
        parts.watch.job = job->name;
        parts.job_variables = job->variables;
    }
    parts.folder.add(std::move(part));
}

std::vector<Snapshot> LaunchFolder::finish() && {
    std::vector<Snapshot> snapshots;
    for (auto& [key, parts] : launches_) {
        Snapshot& snapshot = snapshots.emplace_back(std::move(parts.folder).finish());
        snapshot.step.watch = parts.watch;
        snapshot.step.job_variables = parts.job_variables;
        if (snapshot.step.launcher == Launcher::mpirun) snapshot.step.id.clear();
        if (snapshot.step.launcher != Launcher::srun || is_heterogeneous(snapshot.step))
            snapshot.step.nodes =
                std::max(is_heterogeneous(snapshot.step) ? 0 : snapshot.step.nodes, count_of(snapshot.hosts));
        number_ranks(snapshot);
    }
    sort_by(snapshots, [](const Snapshot& one) {
        return std::tuple(!uses_gpus(one), -one.rank_count(), one.step.id.size(), one.step.id);
    });
    return snapshots;
}

}  // namespace stepcheck
