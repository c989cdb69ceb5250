#include "probe/runtime/mpi.h"

#include "probe/software/image.h"

namespace stepcheck {

MpiProbe::MpiProbe(const Environment& environment, const Task& task, const MpiChoice& choice,
                   const std::string& why_not, bool measures)
    : launcher_size_(task.size), on_first_node_(task.node_index == 0) {
    if (!why_not.empty()) {
        why_not_started_ = why_not;
    } else if (choice.chosen_by == MpiSource::none) {
        why_not_started_ = image_of(environment) ? "the image has none that fits" : "the program uses no MPI";
    } else if (!path_exists(worker_path(choice.worker()))) {
        why_not_started_ = "this build has no MPI worker for " + to_string(choice.family);
    }
    if (!why_not_started_.empty()) return;

    if (task.launcher == Launcher::none || task.launcher == Launcher::torchrun) {
        why_not_started_ = "no MPI launcher started this process";
    } else if (choice.chosen_by == MpiSource::fallback) {
        why_not_started_ = "the launcher set up no PMI; see srun's --mpi option";
    }
    const bool starts = why_not_started_.empty();
    Environment for_worker = choice.worker_environment(environment);
    if (!starts) {
        // Otherwise Cray's PMI would use up the task's one start, and perhaps fork, as soon as it is loaded.
        for_worker.set("PMI_NO_PREINITIALIZE", "1");
        for_worker.set("PMI_NO_FORK", "1");
    }
    has_borrowed_library_ = !choice.preload.empty() || image_of(environment);
    worker_.emplace(Worker::start(WorkerKind::mpi, choice.worker(),
                                  {!starts    ? "identify"
                                   : measures ? "measure"
                                              : "carry"},
                                  for_worker));
}

void MpiProbe::finish(Rank& rank, const Deadline& deadline) {
    MpiFacts& facts = rank.mpi;
    facts.library = unknown(why_not_started_);
    facts.world_size = unknown(why_not_started_);
    if (!worker_) return;
    const Fact<MpiFacts> loaded = worker_->receive<MpiFacts>(deadline);
    facts.library = loaded.and_then([](const MpiFacts& answer) { return answer.library; });
    if (loaded) facts.readings = loaded->readings;
    // The program may find what its MPI needs through a search path of its own, so this is no fault of the job's.
    if (const std::optional<WorkerFailure>& failure = worker_->failure();
        has_borrowed_library_ && failure && failure->lacks_a_library()) {
        why_not_started_ = "MPI does not load outside the program: " +
                           shorten(failure->output.substr(failure->output.find("error while")), 200);
        facts.library = unknown(why_not_started_);
        facts.world_size = unknown(why_not_started_);
    }
    if (!attempted()) return;

    facts = worker_->receive<MpiFacts>(deadline).value_or(facts);
    const Fact<Message> started = worker_->answer(deadline);
    worker_->add_failure_to(rank.failures);
    if (!started) {
        facts.world_size = tl::unexpected(started.error());
        return;
    }
    facts = unpack<MpiFacts>(started->front());
    started_ = true;
    if (launcher_size_ == 0 || facts.world_size == launcher_size_) rank_ = unpack<int>(started->at(1));
}

void MpiProbe::abandon(Seconds grace) { left_until_ = Deadline::after(on_first_node_ ? Seconds{0} : grace); }

void MpiProbe::finalize() {
    if (Worker* const worker = running()) worker->process().channel().send({"finish"});
}

void MpiProbe::wait(const Deadline& deadline) {
    if (left_until_) wait_until_ready({}, deadline.within(left_until_->remaining()));
    Worker* const worker = running();
    if (worker == nullptr) return;
    worker->process().channel().receive(deadline);  // It returns the moment that the worker ends.
    worker->process().finish(deadline);
}

}  // namespace stepcheck
