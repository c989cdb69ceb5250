#include "os/deadline.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>

namespace stepcheck {
namespace {

std::atomic<int> caught_signal{0};
std::atomic<Clock::rep> caught_at{0};

void note_signal(int signal) {
    if (caught_signal != 0) return;
    caught_at = Clock::now().time_since_epoch().count();
    caught_signal = signal;
}

Clock::time_point from_now(Seconds delay) { return Clock::now() + std::chrono::duration_cast<Clock::duration>(delay); }

}  // namespace

Deadline Deadline::after(Seconds delay, Seconds grace) {
    Deadline deadline;
    deadline.end_ = from_now(delay);
    deadline.grace_ = grace;
    return deadline;
}

Deadline Deadline::within(Seconds delay) const {
    Deadline sooner = *this;
    sooner.end_ = std::min(end_, from_now(delay));
    return sooner;
}

Seconds Deadline::remaining() const {
    const Clock::time_point now = Clock::now();
    Seconds left = end_ - now;
    if (caught_signal != 0)
        left = std::min<Seconds>(left, Clock::time_point(Clock::duration(caught_at)) + grace_ - now);
    return std::max(left, Seconds{0});
}

bool wait_until_ready(std::span<pollfd> descriptors, const Deadline& deadline) {
    // A signal that arrives just before poll does not interrupt it, so no single wait is long.
    constexpr double longest_wait_ms = 500;
    while (true) {
        const double wait_ms = std::min(std::ceil(deadline.remaining().count() * 1000), longest_wait_ms);
        if (::poll(descriptors.data(), descriptors.size(), static_cast<int>(wait_ms)) > 0) return true;
        if (wait_ms == 0) return false;
    }
}

void catch_interruptions() {
    struct sigaction action {};
    action.sa_handler = note_signal;
    ::sigaction(SIGINT, &action, nullptr);
    ::sigaction(SIGTERM, &action, nullptr);
}

int interrupting_signal() { return caught_signal; }

}  // namespace stepcheck
