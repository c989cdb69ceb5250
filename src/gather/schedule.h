#pragma once

#include <algorithm>

#include "os/deadline.h"

namespace stepcheck {

/// The time allowed without --timeout. MPI_Init alone can take a minute on a whole machine.
inline Seconds default_timeout(int ranks) { return Seconds{120.0 + ranks / 250.0}; }

/// The deadlines of one run. Each stage ends before the one that waits for it, so that whatever hangs is named by the
/// process next to it and the report still goes out within the timeout.
class Schedule {
public:
    explicit Schedule(Seconds timeout) : timeout_(timeout) {}

    /// For the files that options name.
    Deadline input() const { return at(0.25); }
    /// For the libraries that the workers load. A second attempt leaves the program out.
    Deadline libraries(int attempt) const { return at(0.30 + 0.10 * attempt); }
    Deadline workers() const { return at(0.60); }
    /// A second meeting is held if the leader of the first goes missing.
    Deadline meeting(int round) const { return at(0.68 + 0.08 * round); }
    Deadline leader_reply(int round) const { return at(0.71 + 0.08 * round); }
    /// For a rank at that depth in the gathering tree.
    Deadline children(int depth) const { return at(0.86 - 0.02 * depth); }
    /// Without MPI, for a sign of other nodes in a directory. A local one is seldom theirs too.
    Deadline first_sign(bool is_on_network) const { return at(is_on_network ? 0.40 : 0.08); }
    Deadline parent() const { return at(0.88); }
    Deadline root() const { return at(0.91); }
    Deadline end() const { return at(0.94); }
    /// For one of the few files that a report needs. However late the gathering ended, it gets a moment.
    Deadline report_file() const {
        const Seconds share = std::max(Seconds(start_ + timeout_ - Clock::now()) / 2, Seconds{0.25});
        return Deadline::after(share, Seconds{60}).within(interrupting_signal() == 0 ? share : Seconds{0.5});
    }

private:
    /// After SIGINT or SIGTERM the stages keep their order, within the second that mpirun allows before SIGKILL.
    Deadline at(double share) const {
        return Deadline::after(start_ + timeout_ * share - Clock::now(), Seconds{std::max(share - 0.60, 0.0) * 2});
    }

    Clock::time_point start_ = Clock::now();
    Seconds timeout_;
};

}  // namespace stepcheck
