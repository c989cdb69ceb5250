#include "watch/node/observer.h"

#include <set>
#include <utility>

#include "base/environment.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "gather/node.h"
#include "model/activity.h"
#include "model/site.h"
#include "model/snapshot.h"
#include "model/uuids.h"
#include "os/data_files.h"
#include "probe/process/launcher.h"
#include "probe/process/process.h"
#include "probe/process/scheduler.h"
#include "probe/target.h"
#include "watch/node/gpu_meter.h"
#include "watch/node/loaded.h"
#include "watch/node/processes.h"
#include "watch/node/rank_record.h"
#include "watch/node/ranks.h"

namespace stepcheck {
namespace {

constexpr std::size_t most_ended_launches = 16;

/// mpirun starts ranks in two of Slurm's steps, and one step can run it many times.
std::string launch_of(const Process& process) {
    const Launcher launcher = process.task.launcher;
    return strfmt("{} {}", launcher,
                  launcher == Launcher::mpirun || process.step.empty() ? process.task.run : process.step);
}

/// The record of this process, or else one whose process has ended or has started the ranks. Null where all that is
/// left of a rank is its wrapper.
RankRecord* record_for(std::vector<RankRecord>& records, const FoundRank& found, const Look& look) {
    if (auto* const own =
            find_where(records, [&](const RankRecord& one) { return one.process().id == found.main->id; }))
        return own;
    RankRecord* const free = find_where(records, [&](const RankRecord& one) {
        return one.last_seen() < look.time && (!one.has_used_gpu() || !look.processes.contains(one.process().id));
    });
    if (free == nullptr) return found.uses_gpu || records.empty() ? &records.emplace_back() : nullptr;
    const bool is_left_over =
        !look.processes.contains(free->process().id) && found.main->started <= free->process().started;
    return found.uses_gpu || (!free->has_used_gpu() && !is_left_over) ? free : nullptr;
}

}  // namespace

std::vector<const RankRecord*> Observer::LaunchRecord::ranks() const {
    std::vector<const RankRecord*> all_ranks;
    for (const auto& [family, records] : families)
        append(all_ranks, mapped(records, [](const RankRecord& one) { return &one; }));
    sort_by(all_ranks, [](const RankRecord* one) {
        const Process& process = one->process();
        return std::tie(process.task.local_id, process.task.rank, process.local_rank, process.started, process.id);
    });
    return all_ranks;
}

Observer::Node::Node(const Target& target)
    : reading(read_node(target)),
      tables(read_node_tables(target.variables, DataScope::built_in)),
      meter(target, reading) {
    std::vector<RankReport> own{start_report(target, {}, {})};
    own_minors = own.front().render_minors;
    Layout layout;
    std::tie(hardware, layout) = combine_ranks(target, reading, {}, own, tables);
    open_gcds = without(numbers_below(count_of(hardware.gpus)), layout.ranks.front().denied_gcds);
}

Observer::Observer(const Scope& scope, const Environment& environment, bool from_start)
    : own_{environment}, table_(scope, environment), start_(from_start ? 0 : uptime_seconds()) {}

bool Observer::add_ranks(const std::vector<FoundRank>& ranks, const Look& look) {
    bool has_news = false;
    for (const FoundRank& found : ranks) {
        LaunchRecord& launch = launches_[launch_of(*found.main)];
        RankRecord* const record = record_for(launch.families[found.main->family], found, look);
        if (record == nullptr) continue;
        has_news = has_news || (record->last_seen() == 0 && launch.families.size() == 1);
        record->add(found, look);
        launch.last_seen = look.time;
    }
    // A launcher looks like a rank until it has started its own.
    for (auto& [key, launch] : launches_) {
        std::erase_if(launch.families, [&](const auto& family) {
            return launchers_.contains(family.first) && !family.second.front().has_used_gpu();
        });
    }
    std::erase_if(launches_, [](const auto& launch) { return launch.second.families.empty(); });
    return has_news;
}

void Observer::add_node(LaunchRecord& launch, const Look& look) const {
    const std::vector<const RankRecord*> ranks = launch.ranks();
    const bool is_first = launch.gpus.empty() && !launch.libraries;
    // A first reading has no time that it stands for.
    const double seconds = is_first ? 1e-3 : look.seconds;
    launch.seconds += seconds;
    for (const auto& [gcd, reading] : look.gpus.readings) {
        GpuRecord& gpu = launch.gpus[gcd];
        if (reading.load_percent) gpu.load.add(*reading.load_percent, seconds);
        if (reading.watts) gpu.watts.add(*reading.watts, seconds);
        gpu.used_mib = std::max(gpu.used_mib, reading.used_mib);
        gpu.total_mib = std::max(gpu.total_mib, reading.total_mib);
        // Of another user's process nothing else shows.
        if (reading.used_mib > most_context_mib) launch.gcds_of_others.insert(gcd);
    }
    for (const auto& [id, client] : or_empty(look.gpus.clients)) {
        if (any(ranks, [id = id](const RankRecord* rank) { return rank->process().id == id; })) continue;
        for (const int gcd : gpu_use_of(client.holdings).touched()) launch.gcds_of_others.insert(gcd);
    }

    const auto libraries_of = [](const RankRecord* rank) {
        return rank->sighting().libraries.value_or(std::vector<std::string>{});
    };
    const RankRecord* const fullest =
        std::ranges::max(ranks, {}, [&](const RankRecord* rank) { return libraries_of(rank).size(); });
    if (fullest->last_seen() < look.time || launch.libraries == libraries_of(fullest)) return;
    launch.libraries = libraries_of(fullest);
    launch.software = loaded_software(fullest->target(), *launch.libraries);
    launch.allocation = read_allocation({fullest->target().variables, "", fullest->process().id});
}

void Observer::forget_old_launches(double now) {
    const auto has_ended = [&](const auto& launch) { return launch.second.last_seen < now; };
    while (static_cast<std::size_t>(std::ranges::count_if(launches_, has_ended)) > most_ended_launches)
        launches_.erase(std::ranges::min_element(
            launches_, {}, [&](const auto& one) { return std::pair(!has_ended(one), one.second.seconds); }));
}

bool Observer::look() {
    const Processes& processes = table_.refresh();
    const double now = uptime_seconds();
    const double seconds = now - std::exchange(last_look_, now);
    if (!node_) node_.emplace(own_);
    const GpuLook gpus =
        node_->meter.read(node_->hardware, node_->open_gcds, [&](int id) { return table_.is_own(id); });
    std::set<int> gpu_users;
    for (const auto& [id, client] : or_empty(gpus.clients)) {
        if (client.has_unnamed_gpu || !gpu_use_of(client.holdings).own.empty()) gpu_users.insert(id);
    }
    const Look look{processes, gpus, node_->hardware, now, seconds, start_};
    const bool has_news = add_ranks(find_ranks(processes, gpu_users, launchers_), look);
    for (auto& [key, launch] : launches_) {
        if (launch.last_seen == now) add_node(launch, look);
    }
    forget_old_launches(now);
    return has_news;
}

Snapshot Observer::snapshot_of(const LaunchRecord& launch) const {
    const std::vector<const RankRecord*> ranks = launch.ranks();
    const bool is_spawned = any(launch.families, [](const auto& family) { return family.second.size() > 1; });
    const Process& first = ranks.front()->process();
    Host host;
    host.name = host_name();
    Activity& activity = host.activity.emplace(Activity{{}, {}, launch.seconds, 0, launch.last_seen < last_look_});
    std::vector<RankReport> reports;
    std::vector<int> touched;
    for (const RankRecord* const record : ranks) {
        RankReport& report = reports.emplace_back();
        report.rank = record->rank(node_->hardware);
        report.number = record->process().task.rank;
        report.render_minors = node_->own_minors;
        if (is_spawned) report.rank.local_id = count_of(reports) - 1;
        if (record->allowed_gcds())
            report.render_minors =
                mapped(*record->allowed_gcds(), [&](int gcd) { return node_->hardware.gpus[gcd].render_minor; });
        append(touched, or_empty(report.rank.sighting->gpus).touched());
        host.ranks.push_back(report.number);
        activity.ranks.push_back(record->figures());
        activity.age = std::max(activity.age, static_cast<int>(record->age()));
    }
    for (const auto& [gcd, gpu] : launch.gpus)
        activity.gpus.push_back(
            {gcd, gpu.load.mean(), gpu.used_mib, gpu.total_mib, gpu.watts.mean(), gpu.load.course()});

    NodeReading reading = node_->reading;
    reading.allocation = launch.allocation;
    reading.allocation.cpuset = reading.topology.allowed_cpus;
    reading.allocation.gcds_of_others = without({launch.gcds_of_others.begin(), launch.gcds_of_others.end()}, touched);
    auto [hardware, layout] = combine_ranks(own_, std::move(reading), {}, reports, node_->tables);
    layout.expected_ranks = std::max(first.task.local_size.value_or(0), count_of(ranks));
    replace_uuids(hardware, layout.ranks);

    Step step = describe_step(ranks.front()->target().variables, first.task, first.program);
    if (!first.step.empty()) step.id = first.step;
    if (first.task.launcher == Launcher::none) step.nodes = 1;
    step.watch = Watch{is_spawned};
    return {Origin::observed, step, {}, {hardware}, {launch.software}, {layout}, {host}, false, {}};
}

std::vector<Snapshot> Observer::snapshots() const {
    // A script that no launcher has started is a rank only if it works.
    constexpr int least_cpu_percent = 10;
    const auto is_rank = [](const RankRecord* one) {
        return one->process().task.launcher != Launcher::none || one->has_used_gpu() ||
               one->figures().cpu_percent >= least_cpu_percent;
    };
    std::vector<Snapshot> snapshots;
    for (const auto& [key, launch] : launches_) {
        if (any(launch.ranks(), is_rank)) snapshots.push_back(snapshot_of(launch));
    }
    return snapshots;
}

}  // namespace stepcheck
