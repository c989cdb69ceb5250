#include "os/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/format.h"
#include "os/files.h"

namespace stepcheck {

std::string Ending::describe() const {
    switch (kind) {
        case Kind::exited: return strfmt("exited with status {}", code);
        case Kind::signalled: return strfmt("was killed by signal {} ({})", code, ::strsignal(code));
        case Kind::timed_out: return interrupting_signal() != 0 ? "was interrupted" : "did not answer in time";
        case Kind::not_started: break;
    }
    return strfmt("could not be started: {}", std::strerror(code));
}

int Ending::status() const {
    if (kind == Kind::not_started) return code == ENOENT ? 127 : 126;
    return kind == Kind::signalled ? 128 + code : code;
}

Ending Ending::of_wait(int status) {
    return WIFSIGNALED(status) ? Ending{Kind::signalled, WTERMSIG(status)} : Ending{Kind::exited, WEXITSTATUS(status)};
}

std::vector<char*> exec_arguments(const std::vector<std::string>& strings) {
    std::vector<char*> pointers = mapped(strings, [](const std::string& s) { return const_cast<char*>(s.c_str()); });
    pointers.push_back(nullptr);
    return pointers;
}

Child Child::start(int parting_signal) {
    // With SIGCHLD ignored, which is inherited, the kernel would discard the exit status.
    std::signal(SIGCHLD, SIG_DFL);
    Child child;
    std::array<int, 2> ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    child.channel_ = Channel(Descriptor(ends[0]));
    const Descriptor far_end(ends[1]);
    // A file in memory never blocks the writer, needs no disk and leaves nothing behind.
    child.output_ = Descriptor(::memfd_create("stepcheck-output", MFD_CLOEXEC));
    const pid_t parent = ::getpid();
    child.pid_ = ::fork();
    if (child.pid_ < 0) child.ending_ = Ending{Ending::Kind::not_started, errno};
    if (child.pid_ != 0) return child;

    // The setting survives exec, so it also covers a program that hangs before its main function.
    ::prctl(PR_SET_PDEATHSIG, parting_signal);
    if (parting_signal != SIGKILL) std::signal(parting_signal, SIG_DFL);
    if (::getppid() != parent) ::_exit(1);
    ::dup2(far_end.get(), STDIN_FILENO);
    ::dup2(child.output_.get(), STDOUT_FILENO);
    ::dup2(child.output_.get(), STDERR_FILENO);
    return child;
}

// posix_spawn would wait for the exec, which can hang on a dead file system.
Child Child::execute(const std::vector<std::string>& command, const Environment& environment, int parting_signal,
                     bool converses) {
    std::array<int, 2> ends{-1, -1};
    if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) ends = {-1, -1};
    Descriptor start_error(ends[0]);
    const Descriptor far_end(ends[1]);
    Child child = start(parting_signal);
    child.start_error_ = std::move(start_error);
    if (child.pid_ != 0) return child;

    if (converses) {
        const sigset_t none{};
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        ::setsid();
        ::dup2(STDIN_FILENO, STDOUT_FILENO);
    }
    ::execvpe(command.front().c_str(), exec_arguments(command).data(),
              exec_arguments(environment.assignments()).data());
    write_all(far_end.get(), std::string(1, static_cast<char>(errno)));
    ::_exit(127);
}

Child Child::spawn(const std::vector<std::string>& command, const Environment& environment, int parting_signal) {
    return execute(command, environment, parting_signal, false);
}

Child Child::converse(const std::vector<std::string>& command, const Environment& environment, int parting_signal) {
    return execute(command, environment, parting_signal, true);
}

Child Child::fork(const std::function<void(Channel&)>& work) {
    Child child = start(SIGKILL);
    if (child.pid_ != 0) return child;

    // A copy of one of our sockets here would hide its closing from the peer, for ever if this process hangs.
    for (const std::string& name : list_directory("/proc/self/fd")) {
        const int descriptor = std::atoi(name.c_str());
        if (descriptor > STDERR_FILENO && (::fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0) ::close(descriptor);
    }
    Channel parent{Descriptor(STDIN_FILENO)};
    try {
        work(parent);
    } catch (const std::exception& error) {
        write_all(STDERR_FILENO, error.what());
        ::_exit(1);
    }
    ::_exit(0);
}

Child::Child(Child&& other) noexcept
    : pid_(std::exchange(other.pid_, -1)),
      channel_(std::move(other.channel_)),
      output_(std::move(other.output_)),
      start_error_(std::move(other.start_error_)),
      ending_(other.ending_) {}

Child::~Child() {
    if (pid_ > 0) finish(Deadline::after(Seconds{0}));
}

bool Child::reap(const Deadline& deadline) {
    for (Seconds pause{50e-6};; pause = std::min(pause * 1.5, Seconds{5e-3})) {
        int status = 0;
        if (::waitpid(pid_, &status, WNOHANG) != 0) {
            ending_ = Ending::of_wait(status);
            if (unsigned char error = 0; start_error_ && ::read(start_error_.get(), &error, 1) == 1)
                ending_ = Ending{Ending::Kind::not_started, error};
            return true;
        }
        if (deadline.passed()) return false;
        std::this_thread::sleep_for(pause);
    }
}

Ending Child::finish(const Deadline& deadline) {
    if (!ending_ && !reap(deadline)) {
        send_signal(SIGKILL);
        // A process that is stuck in the driver does not die even now, and must not keep us.
        constexpr Seconds time_to_die{0.2};
        reap(Deadline::after(time_to_die, Seconds{60}));
        ending_ = Ending{Ending::Kind::timed_out, 0};
    }
    return ending_.value_or(Ending{});
}

void Child::send_signal(int signal) const {
    if (!ending_) ::kill(pid_, signal);
}

std::string Child::output(std::size_t limit) const {
    std::string text(std::clamp<off_t>(::lseek(output_.get(), 0, SEEK_CUR), 0, static_cast<off_t>(limit)), '\0');
    text.resize(std::max<ssize_t>(::pread(output_.get(), text.data(), text.size(), 0), 0));
    return text;
}

Environment own_environment() {
    std::vector<std::string> assignments;
    for (char** entry = environ; *entry != nullptr; ++entry) assignments.emplace_back(*entry);
    return Environment::of_assignments(assignments);
}

}  // namespace stepcheck
