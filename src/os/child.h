#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "derive/visibility.h"
#include "os/channel.h"

namespace stepcheck {

/// How a child process ended.
struct Ending {
    enum class Kind { exited, signalled, timed_out, not_started };
    Kind kind = Kind::exited;
    int code = 0;  ///< The exit status, the signal, or the errno of the failed start.

    bool succeeded() const { return kind == Kind::exited && code == 0; }
    /// Fits after the program's name: "was killed by SIGSEGV".
    std::string describe() const;
    /// As a shell gives it.
    int status() const;
    static Ending of_wait(int status);
};

/// A process that cannot hold us up or outlive this object. Its standard input is a channel to us, and its standard
/// output and error are kept in memory. Other descriptors are inherited, since MPI's launchers pass one down.
class Child {
public:
    /// Runs a program, which is looked up on this process's PATH if its name has no slash. If this process is killed,
    /// the program gets `parting_signal`.
    static Child spawn(const std::vector<std::string>& command, const Environment& environment,
                       int parting_signal = SIGKILL);
    /// The same for one that answers on its standard output, which is then the channel too. It gets no signal from the
    /// terminal. With a `parting_signal` of zero it gets only the end of its input.
    static Child converse(const std::vector<std::string>& command, const Environment& environment, int parting_signal);
    /// Runs our own code where it may crash or hang, as reading a wedged device or a dead file system does.
    static Child fork(const std::function<void(Channel&)>& work);

    Child(Child&& other) noexcept;
    Child& operator=(Child&&) = delete;
    ~Child();

    Channel& channel() { return channel_; }
    /// Waits for the process to end, and kills it at the deadline.
    Ending finish(const Deadline& deadline);
    void send_signal(int signal) const;
    /// Leaves it to end by itself.
    void abandon() { pid_ = -1; }
    /// The start of what it has printed.
    std::string output(std::size_t limit = 65536) const;

private:
    Child() = default;
    /// Forks. In the new process, the result has a `pid_` of zero.
    static Child start(int parting_signal);
    static Child execute(const std::vector<std::string>& command, const Environment& environment, int parting_signal,
                         bool converses);
    bool reap(const Deadline& deadline);

    pid_t pid_ = -1;
    Channel channel_;
    Descriptor output_;
    Descriptor start_error_;  // A pipe that holds errno if exec failed.
    std::optional<Ending> ending_;
};

/// Pointers to `strings` and a final null, as exec takes them.
std::vector<char*> exec_arguments(const std::vector<std::string>& strings);

Environment own_environment();

}  // namespace stepcheck
