#include "os/foreground.h"

#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/lists.h"
#include "os/child.h"
#include "os/deadline.h"
#include "os/descriptor.h"

namespace stepcheck {
namespace {

constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

}  // namespace

Foreground::Foreground(const std::vector<std::string>& command) {
    sigset_t held;
    sigset_t before;
    ::sigemptyset(&held);
    for (const int signal : passed_signals) ::sigaddset(&held, signal);
    ::sigaddset(&held, SIGCHLD);
    std::signal(SIGCHLD, SIG_DFL);
    ::sigprocmask(SIG_BLOCK, &held, &before);
    signals_ = Descriptor(::signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));

    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &before);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const auto start = [&](const std::vector<std::string>& words) {
        return ::posix_spawnp(&process_, words.front().c_str(), nullptr, &attributes, exec_arguments(words).data(),
                              environ);
    };
    int error = start(command);
    // A shell runs a script that has no first line of its own.
    if (error == ENOEXEC) error = start(flattened<std::string>({{"/bin/sh", "-c", R"("$0" "$@")"}, command}));
    ::posix_spawnattr_destroy(&attributes);
    if (error != 0) ending_ = Ending{Ending::Kind::not_started, error};
}

std::optional<Ending> Foreground::ending() {
    for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) == sizeof signal;) {
        // What the terminal sends has reached the command already, and srun takes a second Ctrl-C for an order to stop.
        if (!ending_ && signal.ssi_signo != SIGCHLD && signal.ssi_code != SI_KERNEL)
            ::kill(process_, static_cast<int>(signal.ssi_signo));
    }
    if (int status = 0; !ending_ && ::waitpid(process_, &status, WNOHANG) == process_)
        ending_ = Ending::of_wait(status);
    return ending_;
}

Ending Foreground::wait() {
    for (pollfd signals{descriptor(), POLLIN, 0};; wait_until_ready({&signals, 1}, Deadline::never())) {
        if (const std::optional<Ending> end = ending()) return *end;
    }
}

}  // namespace stepcheck
