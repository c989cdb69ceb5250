#include "probe/runtime/openmp.h"

#include "os/files.h"
#include "probe/software/image.h"

namespace stepcheck {

OpenMpProbe::OpenMpProbe(Environment environment, bool wants_thread_cpus)
    : wants_thread_cpus_(wants_thread_cpus), is_in_image_(image_of(environment).has_value()) {
    if (!path_exists(worker_path("openmp"))) return;
    environment.set("OMP_WAIT_POLICY", "passive");  // It moves no thread, and saves most of the worker's time.
    const auto arguments = wants_thread_cpus ? std::vector<std::string>{"run"} : std::vector<std::string>{};
    worker_.emplace(Worker::start(WorkerKind::openmp, "openmp", arguments, environment));
}

std::vector<int> OpenMpProbe::finish(Rank& rank, const Deadline& deadline) {
    const Fact<Message> message = worker_ ? worker_->answer(deadline) : unknown("this build has no OpenMP worker");
    if (is_in_image_ && worker_ && worker_->failure() && worker_->failure()->lacks_a_library()) {
        rank.team = unknown("the image has no OpenMP runtime that fits");
        return {};
    }
    if (worker_) worker_->add_failure_to(rank.failures);
    rank.team = message.map([](const Message& parts) { return unpack<Team>(parts.front()); });
    if (!rank.team) return {};
    std::vector<Thread>& pinned = rank.team->pinned;
    if (all(pinned, [&](const Thread& thread) { return thread == Thread{-1, rank.cpus}; })) pinned.clear();
    return wants_thread_cpus_ ? unpack<std::vector<int>>(message->at(1)) : std::vector<int>{};
}

}  // namespace stepcheck
