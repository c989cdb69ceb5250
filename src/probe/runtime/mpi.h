#pragma once

#include "probe/process/launcher.h"
#include "probe/software/mpi_choice.h"
#include "probe/worker_process.h"

namespace stepcheck {

/// This rank's MPI worker, where one fits the job. It starts at once and runs alongside.
class MpiProbe {
public:
    /// Without a launcher the library is only identified, and with a reason in `why_not` it is not even loaded.
    /// `measures` says that the worker will time transfers, and so has to keep the job's network settings.
    MpiProbe(const Environment& environment, const Task& task, const MpiChoice& choice, const std::string& why_not,
             bool measures);

    /// Fills in `mpi`, and adds any failure.
    void finish(Rank& rank, const Deadline& deadline);

    /// Whether MPI_Init was called.
    bool attempted() const { return worker_ && why_not_started_.empty(); }
    /// This rank's number, once MPI has started with all of the launcher's ranks in one job.
    std::optional<int> rank() const { return rank_; }
    /// The worker, while MPI is up in it.
    Worker* running() { return started_ && !left_until_ && !worker_->failure() ? &*worker_ : nullptr; }
    /// Gives MPI up with the worker still alive. `wait` then lasts for `grace` on all nodes but the first, so that the
    /// launcher does not end the step before that one has reported.
    void abandon(Seconds grace);

    /// Tells the worker to call MPI_Finalize, and `wait` waits for that.
    void finalize();
    void wait(const Deadline& deadline);

private:
    std::optional<Worker> worker_;
    std::string why_not_started_;
    int launcher_size_;
    bool on_first_node_;
    bool has_borrowed_library_ = false;
    bool started_ = false;
    std::optional<int> rank_;
    std::optional<Deadline> left_until_;
};

}  // namespace stepcheck
