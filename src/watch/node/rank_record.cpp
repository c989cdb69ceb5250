#include "watch/node/rank_record.h"

#include <cmath>
#include <map>
#include <utility>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "base/lists.h"
#include "derive/locality.h"
#include "model/activity.h"
#include "model/hardware.h"
#include "model/rank.h"
#include "probe/process/process.h"
#include "watch/node/cpu_meter.h"
#include "watch/node/gpu_meter.h"
#include "watch/node/loaded.h"
#include "watch/node/processes.h"
#include "watch/node/ranks.h"

namespace stepcheck {
namespace {

/// HIP 5 takes 2 MiB of every GPU in sight.
constexpr int least_held_mib = 16;

}  // namespace

GpuUse gpu_use_of(const std::map<int, Holding>& holdings) {
    int most = 0;
    for (const auto& [gcd, holding] : holdings) most = std::max(most, holding.has_queue ? holding.mib : 0);
    GpuUse use{true, {}, {}, {}};
    for (const auto& [gcd, holding] : holdings) {
        const bool is_little = holding.mib <= most_context_mib && 2 * holding.mib < most && most >= least_held_mib;
        if (holding.has_queue) (is_little ? use.stray : use.own).push_back(gcd);
        if (!holding.has_queue && holding.mib >= least_held_mib) use.held.push_back(gcd);
    }
    return use;
}

void RankRecord::add_gpus(const Look& look) {
    const std::map<int, GpuClient>& clients = or_empty(look.gpus.clients);
    const auto client = clients.find(main_.id);
    if (client == clients.end()) {
        // What was seen earlier still holds while a process ends. NVML lists a process only once it has a context.
        if (!look.gpus.clients && !is_client_) why_no_gpus_ = look.gpus.clients.error();
        if (look.gpus.clients && !is_client_ && look.gpus.has_strangers && mappings_ && mappings_->has_gpu)
            why_no_gpus_ =
                Unknown{"the driver numbers processes as the host does, so watch from outside the container"};
        return;
    }
    is_client_ = true;
    why_no_gpus_.reset();
    if (client->second.has_unnamed_gpu) why_no_gpus_ = Unknown{"Slurm gave stepcheck no access to the job's GPUs"};
    // The driver's folder is empty for a moment when the process ends.
    if (client->second.allowed > client_.allowed || !client_.allowed) client_.allowed = client->second.allowed;
    for (const auto& [gcd, holding] : client->second.holdings) {
        Holding& most = client_.holdings[gcd];
        most = {most.has_queue || holding.has_queue, std::max(most.mib, holding.mib)};
    }
}

void RankRecord::add_cpus(const FoundRank& found, const Look& look) {
    std::map<int, CpuMeter> meters;
    const auto span_of = [&](const Process& process) {
        if (meters_.contains(process.id)) return look.seconds;
        return process.started >= look.start ? look.time - process.started : 0;
    };
    const auto read = [&](const Process& process) {
        const auto earlier = meters_.find(process.id);
        CpuMeter meter =
            earlier != meters_.end() ? std::move(earlier->second) : CpuMeter(process.started >= look.start);
        const CpuUse use = meter.read(process, std::max(span_of(process), span_of(main_)));
        meters.emplace(process.id, std::move(meter));
        return use;
    };
    const double seconds = span_of(main_);
    CpuUse use;
    for (const Process* const worker : found.workers) use += read(*worker);
    workers_run_ += use.run_seconds;
    use += read(main_);
    meters_ = std::move(meters);
    if (use.cpus.empty()) return;  // It has just ended.

    seconds_ += seconds;
    run_ += use.run_seconds;
    wait_ += use.wait_seconds;
    busy_thread_seconds_ += use.busy_threads.value_or(0) * seconds;
    if (main_.waits_for_disk || any(found.workers, [](const Process* worker) { return worker->waits_for_disk; }))
        disk_ += seconds;
    workers_ = std::max(workers_, count_of(found.workers));
    if (!use.busy_cpus.empty() || !use.cpus.contains(busy_cpus_)) busy_cpus_ = use.busy_cpus;
    latest_ = std::move(use);
}

void RankRecord::add(const FoundRank& found, const Look& look) {
    const bool is_other = found.main->id != main_.id || found.main->image != main_.image;
    // A script has started its next program, or a wrapper its first.
    if (is_other) *this = {};
    main_ = *found.main;
    if (is_other) {
        target_ = target_of(look.processes, main_);
        started_ = main_.started;
    }
    last_seen_ = look.time;
    const bool is_first_use = found.uses_gpu && !std::exchange(has_used_gpu_, true);
    add_gpus(look);
    add_cpus(found, look);
    // Libraries are loaded early, and their list is long.
    if (!is_other && !is_first_use && age() < 1.5 * age_at_mappings_) return;
    age_at_mappings_ = age();
    if (Fact<Mappings> mappings = parse_mappings(target_.process_file("maps")); mappings || !mappings_)
        mappings_ = std::move(mappings);
}

Sighting RankRecord::sighting() const {
    Sighting sighting{main_.program, is_client_ ? gpu_use_of(client_.holdings) : GpuUse{},
                      mappings_.map(&Mappings::libraries)};
    if (why_no_gpus_) sighting.gpus = tl::unexpected(*why_no_gpus_);
    return sighting;
}

Rank RankRecord::rank(const Hardware& hardware) const {
    // Threads that sleep far from the busy ones do no harm. The others show which cores the rank was given.
    const CpuSet cpus =
        busy_cpus_.empty() ? latest_.cpus : busy_cpus_ | (latest_.cpus & whole_domains(hardware, busy_cpus_));
    Rank rank = read_rank(target_, cpus, main_.task);
    rank.sighting = sighting();
    rank.runtime = rank.sighting->libraries.and_then(loaded_runtime);
    return rank;
}

RankFigures RankRecord::figures() const {
    const auto percent = [](double part, double whole) {
        return whole > 0 ? static_cast<int>(std::lround(100 * part / whole)) : 0;
    };
    RankFigures figures{main_.id,
                        workers_,
                        std::nullopt,
                        busy_cpus_,
                        percent(run_, seconds_),
                        percent(workers_run_, seconds_),
                        percent(wait_, seconds_),
                        percent(latest_.wait_seconds_ever, age()),
                        percent(disk_, seconds_)};
    if (latest_.busy_threads) figures.busy_threads = (percent(busy_thread_seconds_, seconds_) + 50) / 100;
    for (const int gcd : gpu_use_of(client_.holdings).own) figures.gpu_mib += client_.holdings.at(gcd).mib;
    return figures;
}

}  // namespace stepcheck
