#include "probe/runtime/openmp.h"

#include "base/lists.h"
#include "os/files.h"

namespace stepcheck {

OpenMpProbe::OpenMpProbe(Environment environment, bool wants_thread_cpus) : wants_thread_cpus_(wants_thread_cpus) {
    if (!path_exists(worker_path("openmp"))) return;
    environment.set("OMP_WAIT_POLICY", "passive");  // It moves no thread, and saves most of the worker's time.
    const auto arguments = wants_thread_cpus ? std::vector<std::string>{"run"} : std::vector<std::string>{};
    worker_.emplace(Worker::start("OpenMP", "openmp", arguments, environment));
}

std::vector<int> OpenMpProbe::finish(Rank& rank, const Deadline& deadline) {
    const Fact<Message> message = worker_ ? worker_->answer(deadline) : unknown("this build has no OpenMP worker");
    if (worker_) worker_->add_failure_to(rank.failures);
    if (!message) {
        rank.team = tl::unexpected(message.error());
        return {};
    }
    Team team{to_int(message->at(1)).value_or(1), {}};
    std::vector<int> thread_cpus;
    for (std::size_t i = 2; i + 2 < message->size(); i += 3) {
        team.pinned.push_back(
            {to_int((*message)[i]).value_or(-1), CpuSet::parse((*message)[i + 1]).value_or(CpuSet{})});
        if (wants_thread_cpus_) thread_cpus.push_back(to_int((*message)[i + 2]).value_or(-1));
    }
    if (all(team.pinned, [&](const Thread& thread) { return thread == Thread{-1, rank.cpus}; })) team.pinned.clear();
    rank.team = std::move(team);
    return thread_cpus;
}

}  // namespace stepcheck
