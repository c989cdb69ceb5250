#include "watch/node/node_side.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <functional>

#include "base/environment.h"
#include "base/text.h"
#include "gather/answers.h"
#include "model/snapshot.h"
#include "os/deadline.h"
#include "os/files.h"
#include "slurm/records.h"
#include "watch/node/observer.h"

namespace stepcheck {
namespace {

WatchOrders orders_in(const std::vector<std::string>& words) {
    const auto time = [&](std::size_t i) { return Seconds{to_int(words.at(i)).value_or(0) / 1e3}; };
    return {{words.at(1), to_int(words.at(2)).value_or(0)},
            words.at(3).empty() ? std::nullopt : std::optional(time(3)),
            time(4),
            words.at(5) == "1"};
}

/// What has come on standard input, once something has or the deadline has passed. Nothing at its end.
std::optional<std::string> next_orders(const Deadline& deadline) {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    // Not `wait_until_ready`, which wakes twice a second. A signal that just misses the wait is followed by the end of
    // the step.
    if (::poll(&input, 1, static_cast<int>(std::ceil(deadline.remaining().count() * 1000))) <= 0) return "";
    std::array<char, 4096> block{};
    const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
    return count > 0 ? std::optional(std::string(block.data(), count)) : std::nullopt;
}

void watch_until_the_end(const WatchOrders& orders, const Environment& environment,
                         const std::function<void(const Observer&)>& answer) {
    Observer observer(orders.scope, environment, orders.from_start);
    Deadline end = Deadline::never();
    Clock::time_point news = Clock::now();
    for (bool is_first = true, is_last = false;; is_first = false) {
        if (observer.look()) news = Clock::now();
        if (is_first && orders.duration) end = Deadline::after(*orders.duration - observer.since_last_look());
        if (is_last || end.passed()) return answer(observer);
        const Deadline next_look = end.within(pause_after(Clock::now() - news, orders.interval));
        while (!is_last && !next_look.passed()) {
            const std::optional<std::string> lines = next_orders(next_look);
            if (!lines) return;
            if (!lines->empty()) ::alarm(static_cast<unsigned>(longest_silence.count()));
            is_last = contains(*lines, end_order);
            if (!is_last && contains(*lines, report_order)) answer(observer);
        }
        // The job is ending, and so are its ranks.
        if (interrupting_signal() != 0) return answer(observer);
    }
}

}  // namespace

std::vector<std::string> node_side_command(const WatchOrders& orders) {
    const auto time = [](Seconds seconds) { return std::to_string(std::lround(seconds.count() * 1e3)); };
    // Jobs have Slurm send such signals to all of their steps.
    return {"/bin/sh",
            "-c",
            R"(trap "" HUP INT QUIT TERM USR1 USR2 XCPU; "$@"; exit 0)",
            "stepcheck",
            own_program(),
            node_side_word,
            orders.scope.job,
            std::to_string(orders.scope.root),
            orders.duration ? time(*orders.duration) : "",
            time(orders.interval),
            orders.from_start ? "1" : "0"};
}

int watch_this_node(const std::vector<std::string>& words, const Environment& environment) {
    catch_interruptions();
    // SIGALRM ends this process also where it hangs on a file system.
    std::signal(SIGALRM, SIG_DFL);
    ::alarm(static_cast<unsigned>(longest_silence.count()));
    const WatchOrders orders = orders_in(words);
    const auto send = [&](const std::vector<Snapshot>& snapshots, const std::string& problem) {
        write_all(STDOUT_FILENO, answer_lines(environment.number("SLURM_PROCID").value_or(0),
                                              environment.text("SLURMD_NODENAME"), snapshots, problem));
    };
    try {
        watch_until_the_end(orders, without_slurm_options(environment),
                            [&](const Observer& observer) { send(observer.snapshots(), ""); });
    } catch (const std::exception& error) {
        send({}, error.what());
    }
    return 0;
}

}  // namespace stepcheck
