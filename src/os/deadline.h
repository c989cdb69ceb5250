#pragma once

#include <poll.h>

#include <chrono>
#include <span>

namespace stepcheck {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// When a wait must end. Once SIGINT or SIGTERM has been caught, it ends `grace` after that at the latest.
class Deadline {
public:
    static Deadline after(Seconds delay, Seconds grace = Seconds{0});
    static Deadline never() { return after(Seconds{1e9}); }

    /// This deadline, or `delay` from now if that is sooner.
    Deadline within(Seconds delay) const;
    /// Never negative.
    Seconds remaining() const;
    bool passed() const { return remaining() <= Seconds{0}; }

private:
    Clock::time_point end_;
    Seconds grace_{0};
};

/// poll(2) with a deadline. What is ready already counts even if the deadline has passed.
bool wait_until_ready(std::span<pollfd> descriptors, const Deadline& deadline);

/// From now on SIGINT and SIGTERM cut deadlines short, so that the process can report and clean up.
void catch_interruptions();
/// The signal that was caught, or zero.
int interrupting_signal();

}  // namespace stepcheck
