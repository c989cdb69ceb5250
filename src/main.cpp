#include <unistd.h>

#include <csignal>
#include <exception>

#include "base/error.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "gather/in_image.h"
#include "os/affinity.h"
#include "os/files.h"
#include "os/memory_guard.h"
#include "probe/process/launcher.h"
#include "watch/node/node_side.h"

namespace stepcheck {
namespace {

int run(const std::vector<std::string>& words, Invocation& invocation) {
    if (words.size() == 1 && words.front() == image_side_word) return answer_from_image(invocation.environment);
    if (!words.empty() && words.front() == node_side_word) return watch_this_node(words, invocation.environment);
    // All ranks have the same command line, so one speaks for it. A rank that was to run a program must still fail.
    const auto leaves_it_to_rank_0 = [&] { return read_task({invocation.environment}).rank != 0; };
    try {
        std::string reply;
        if (const Command* const command = parse_arguments(words, invocation, reply)) return command->run(invocation);
        if (leaves_it_to_rank_0()) return 0;
        Output out = output_to(STDOUT_FILENO, invocation.environment);
        out.raw(reply);
        out.flush();
        return 0;
    } catch (const UsageError&) {
        if (!words.empty() && words.front() != "exec" && leaves_it_to_rank_0()) return 0;
        throw;
    }
}

/// A handler, unlike SIG_IGN, is not inherited by the program that `exec` starts.
void turn_into_write_errors(int signal) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** argv) {
    using namespace stepcheck;
    try {
        const MemoryGuard guard("the input");
        turn_into_write_errors(SIGPIPE);
        turn_into_write_errors(SIGXFSZ);
        Invocation invocation{own_environment(), thread_affinity(), base_name(argv[0]), {}, {}, {}};
        return run({argv + 1, argv + argc}, invocation);
    } catch (const std::exception& error) {
        std::string message;
        for (const std::string& line : split(error.what(), '\n')) {
            message += (message.empty() ? "stepcheck: " : "  ") + printable(line) + "\n";
        }
        write_all(STDERR_FILENO, message);
        return 2;
    }
}
