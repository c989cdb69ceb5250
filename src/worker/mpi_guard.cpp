#include "worker/mpi_guard.h"

#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "base/json_codec.h"

namespace stepcheck {
namespace {

constexpr std::array guarded_signals{SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};

Guard* active_guard = nullptr;
pthread_t guarded_thread;
std::atomic<int> first_signal = 0;

void set_alarm(Seconds delay) {
    const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(delay).count();
    const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
    ::setitimer(ITIMER_REAL, &timer, nullptr);
}

[[noreturn]] void park() {
    while (true) ::pause();
}

}  // namespace

Guard::Guard(Channel& supervisor, const Deadline& end) : supervisor_(supervisor), end_(end) {
    active_guard = this;
    guarded_thread = ::pthread_self();
    struct sigaction action {};
    action.sa_handler = on_signal;
    for (const int signal : guarded_signals) ::sigaddset(&action.sa_mask, signal);
    for (const int signal : guarded_signals) ::sigaction(signal, &action, nullptr);
}

Guard::~Guard() {
    set_alarm(Seconds{0});
    for (const int signal : guarded_signals) std::signal(signal, SIG_DFL);
}

void Guard::watch(std::string activity, Seconds patience) {
    constexpr Seconds shortest{1e-3};  // A delay of zero would switch the timer off.
    set_alarm(std::max(end_.within(patience).remaining(), shortest));
    activity_ = std::move(activity);
}

void Guard::report(const Transfer& transfer) { supervisor_.send({"transfer", pack(transfer)}); }

void Guard::give_up(Outcome outcome, const std::string& what) {
    set_alarm(Seconds{0});
    stage.outcome = outcome;
    stage.detail = what + " in " + activity_;
    report(stage);
    supervisor_.send({"parked"});
    park();
}

// Reporting allocates, so it can block if the signal came inside malloc. The supervisor's own deadline covers that.
void Guard::on_signal(int signal) {
    int none = 0;
    first_signal.compare_exchange_strong(none, signal);
    if (::pthread_equal(::pthread_self(), guarded_thread) == 0) {
        ::pthread_kill(guarded_thread, SIGALRM);
        if (signal == SIGALRM) return;
        park();
    }
    if (first_signal != SIGALRM) active_guard->give_up(Outcome::crashed, ::strsignal(first_signal));
    if (active_guard->end_.passed()) active_guard->give_up(Outcome::skipped, "--timeout ran out");
    active_guard->give_up(Outcome::hung, "no progress");
}

}  // namespace stepcheck
