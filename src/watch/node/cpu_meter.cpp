#include "watch/node/cpu_meter.h"

#include <unordered_map>
#include <utility>

#include "base/cpu_set.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "os/affinity.h"
#include "os/files.h"
#include "watch/node/processes.h"

namespace stepcheck {
namespace {

/// A thread is busy if it runs, or is ready to, for this share of the time.
constexpr double busy_share = 0.25;

}  // namespace

CpuUse& CpuUse::operator+=(const CpuUse& more) {
    run_seconds += more.run_seconds;
    wait_seconds += more.wait_seconds;
    wait_seconds_ever += more.wait_seconds_ever;
    if (more.busy_threads) busy_threads = busy_threads.value_or(0) + *more.busy_threads;
    busy_cpus |= more.busy_cpus;
    cpus |= more.cpus;
    return *this;
}

CpuUse CpuMeter::read(const Process& process, double seconds) {
    const double run = process.cpu_seconds - std::exchange(cpu_seconds_, process.cpu_seconds);
    const CpuSet main_cpus = thread_affinity(process.id);
    const bool has_same_threads = count_of(threads_) == process.threads && main_cpus == main_cpus_;
    main_cpus_ = main_cpus;
    if (run == 0 && has_same_threads) return at_rest_;

    const bool counts = std::exchange(has_mark_, true);
    CpuUse use{.run_seconds = counts ? run : 0, .cpus = has_same_threads ? at_rest_.cpus : main_cpus};
    std::unordered_map<int, ThreadTimes> threads;
    for (const int id : numbered_entries(strfmt("/proc/{}/task", process.id))) {
        const auto fields = split(read_file(strfmt("/proc/{}/task/{}/schedstat", process.id, id)).value_or(""), ' ');
        const auto time = [&](std::size_t i) {
            return i < fields.size() ? static_cast<double>(to_unsigned(fields[i]).value_or(0)) / 1e9 : 0;
        };
        const ThreadTimes now = threads[id] = {time(0), time(1)};
        const ThreadTimes before = counts ? threads_[id] : now;
        if (!fields.empty() && !use.busy_threads) use.busy_threads = 0;
        const bool is_busy = now.run + now.wait - before.run - before.wait > busy_share * seconds;
        use.wait_seconds += std::max(now.wait - before.wait, 0.0);
        use.wait_seconds_ever += now.wait;
        if (!is_busy && has_same_threads) continue;
        const CpuSet cpus = thread_affinity(id);
        if (cpus != main_cpus && cpus.contains(main_cpus)) continue;
        use.cpus |= cpus;
        if (is_busy) use += CpuUse{.busy_threads = 1, .busy_cpus = cpus};
    }
    threads_ = std::move(threads);
    at_rest_ = {.wait_seconds_ever = use.wait_seconds_ever,
                .busy_threads = use.busy_threads ? std::optional(0) : std::nullopt,
                .cpus = use.cpus};
    return use;
}

}  // namespace stepcheck
