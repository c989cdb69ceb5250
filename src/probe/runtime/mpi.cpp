#include "probe/runtime/mpi.h"

#include "os/files.h"

namespace stepcheck {
namespace {

/// Adds the names and values that alternate in a message from position `first` on.
void add_named_values(std::map<std::string, std::string>& values, const Message& message, std::size_t first) {
    for (std::size_t i = first; i + 1 < message.size(); i += 2) values[message[i]] = message[i + 1];
}

}  // namespace

MpiProbe::MpiProbe(const Environment& environment, const Task& task, const MpiChoice& choice,
                   const std::string& why_not, bool measures)
    : launcher_size_(task.size), on_first_node_(task.node_index == 0) {
    if (!why_not.empty()) {
        why_not_started_ = why_not;
    } else if (choice.chosen_by.empty()) {
        why_not_started_ = "the program uses no MPI";
    } else if (!path_exists(worker_path(choice.worker()))) {
        why_not_started_ = "this build has no MPI worker for " + choice.family;
    }
    if (!why_not_started_.empty()) return;

    if (task.launcher.empty() || task.launcher == "torchrun") {
        why_not_started_ = "no MPI launcher started this process";
    } else if (choice.chosen_by == "default") {
        why_not_started_ = "the launcher set up no PMI; see srun's --mpi option";
    }
    const bool starts = why_not_started_.empty();
    Environment for_worker = choice.worker_environment(environment);
    if (!starts) {
        // Otherwise Cray's PMI would use up the task's one start, and perhaps fork, as soon as it is loaded.
        for_worker.set("PMI_NO_PREINITIALIZE", "1");
        for_worker.set("PMI_NO_FORK", "1");
    }
    has_borrowed_library_ = !choice.preload.empty();
    worker_.emplace(Worker::start("MPI", choice.worker(),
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
    facts.library = worker_->answer(deadline).map([&](const Message& message) {
        add_named_values(facts.readings, message, 3);
        return MpiLibrary{message.at(1), message.at(2)};
    });
    // The program may find what its MPI needs through a search path of its own, so this is no fault of the job's.
    const std::string output = worker_->failure().value_or(WorkerFailure{}).output;
    const std::size_t complaint = output.find("error while loading shared libraries");
    if (has_borrowed_library_ && complaint != std::string::npos) {
        why_not_started_ = "MPI does not load outside the program: " + shorten(output.substr(complaint), 200);
        facts.library = unknown(why_not_started_);
        facts.world_size = unknown(why_not_started_);
    }
    if (!attempted()) return;

    if (const Fact<Message> overrides = worker_->answer(deadline)) add_named_values(facts.overrides, *overrides, 1);
    const Fact<Message> started = worker_->answer(deadline);
    worker_->add_failure_to(rank.failures);
    facts.world_size = started.map([](const Message& message) { return to_int(message.at(2)).value_or(0); });
    if (!started) return;
    started_ = true;
    if (launcher_size_ == 0 || *facts.world_size == launcher_size_) rank_ = to_int(started->at(1));
    if (const auto cpus = CpuSet::parse(started->at(3)); cpus && !cpus->empty()) facts.cpus_after_init = *cpus;
    add_named_values(facts.readings, *started, 4);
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
