#include <sys/ioctl.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/present.h"
#include "cli/user_files.h"
#include "gather/schedule.h"
#include "model/site.h"
#include "model/snapshot.h"
#include "os/child.h"
#include "os/deadline.h"
#include "os/files.h"
#include "os/foreground.h"
#include "slurm/records.h"
#include "watch/follow.h"
#include "watch/jobs.h"
#include "watch/node/node_side.h"
#include "watch/watchers.h"

namespace stepcheck {
namespace {

constexpr Seconds default_window{2};
constexpr Seconds default_interval{10};
constexpr Seconds interval_on_terminal{2};

/// Draws each table over the last one, on the terminal's other screen, and gives the first screen back at the end.
class LiveScreen {
public:
    explicit LiveScreen(const Invocation& invocation) : invocation_(invocation) {}
    LiveScreen(const LiveScreen&) = delete;
    LiveScreen& operator=(const LiveScreen&) = delete;
    ~LiveScreen() {
        if (is_open_) write_all(STDOUT_FILENO, "\033[?7h\033[?1049l");
    }

    void show(std::vector<Snapshot> snapshots, const Site& site) {
        if (snapshots.empty()) return;
        std::string text;
        Output out([&](std::string_view bytes) { text += bytes; }, has_colour(STDOUT_FILENO, invocation_.environment));
        write_watched(out, snapshots, site, invocation_);
        winsize size{};
        ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        std::vector<std::string> lines = split(text, '\n');
        if (size.ws_row > 0) lines.resize(std::min<std::size_t>(lines.size(), size.ws_row));
        // Long lines are cut, not wrapped, so that nothing scrolls.
        const char* const opening = std::exchange(is_open_, true) ? "" : "\033[?1049h\033[?7l";
        write_all(STDOUT_FILENO, strfmt("{}\033[H{}\033[J", opening, join(lines, "\033[K\n")));
    }

private:
    const Invocation& invocation_;
    bool is_open_ = false;
};

bool is_live(const Invocation& invocation) {
    return invocation.has("for") && chosen_format(invocation) == "table" && ::isatty(STDOUT_FILENO) != 0 &&
           invocation.environment.text("TERM") != "dumb";
}

void warn_of(const std::string& trouble, const Invocation& invocation) {
    for (const std::string& line : split(trouble, '\n')) invocation.warn(line);
}

int watch_job(const Invocation& invocation) {
    const std::optional<Seconds> limit = invocation.seconds("timeout");
    const Seconds window =
        invocation.seconds("for").value_or(std::min(default_window, limit.value_or(Seconds{1e6}) / 2));
    if (limit <= window && limit) throw UsageError("--timeout has to be longer than --for");
    const Seconds patience = limit ? *limit - window : default_timeout(0);
    const Deadline deadline = Deadline::after(window + patience * 0.9);
    check_user_files(invocation, true, deadline);
    const Site site = chosen_site(invocation, deadline);
    const Seconds interval =
        invocation.seconds("interval").value_or(is_live(invocation) ? interval_on_terminal : default_interval);
    Watchers watchers(invocation.environment, {{}, window, interval}, patience);
    const auto name = invocation.arguments.empty() ? std::nullopt : std::optional(invocation.arguments.front());
    const WatchTarget target = find_watch_target(name, invocation.environment, deadline);

    catch_interruptions();
    for (const JobRecord& job : target.jobs) watchers.start_in(job, deadline);
    const auto seen = [&] {
        return watchers.snapshots(
            [&](const std::string& id) { return target.step.empty() || id.ends_with("." + target.step); });
    };
    {
        LiveScreen screen(invocation);
        for (Seconds pause{1}; !watchers.have_ended() && !deadline.passed(); pause = interval) {
            watchers.wait(is_live(invocation) ? deadline.within(pause) : deadline);
            if (watchers.have_ended() || deadline.passed()) break;
            watchers.ask(deadline.within(Seconds{5}));
            screen.show(seen(), site);
        }
    }
    watchers.tell(end_order);
    watchers.wait(interrupting_signal() != 0 ? Deadline::after(Seconds{5}, Seconds{5})
                                             : Deadline::after(patience * 0.02));

    std::vector<Snapshot> snapshots = seen();
    const std::string job = name.value_or(target.jobs.front().name);
    if (snapshots.empty() && !watchers.trouble().empty())
        throw InputError(strfmt("job {} could not be watched: {}", job, watchers.trouble()));
    if (snapshots.empty())
        throw InputError(strfmt("{} {} runs no program at this moment", target.step.empty() ? "job" : "step", job));
    warn_of(watchers.trouble(), invocation);
    return present_watched(STDOUT_FILENO, snapshots, site, invocation);
}

int watch_launch(const Invocation& invocation) {
    if (!invocation.arguments.empty()) throw UsageError("watch takes a job's number or a command, and not both");
    // Slurm gives a job 30 s between SIGTERM and SIGKILL.
    const Seconds patience = invocation.seconds("timeout").value_or(Seconds{20});
    const WatchOrders orders{
        {}, invocation.seconds("for"), invocation.seconds("interval").value_or(default_interval), true};
    check_user_files(invocation, true, Deadline::after(patience));

    Foreground command(invocation.passed_on);
    if (const std::optional<Ending> end = command.ending(); end && end->kind == Ending::Kind::not_started) {
        invocation.warn(shorten(invocation.passed_on.front(), 200) + " " + end->describe());
        return end->status();
    }
    try {
        Followed followed = follow(command, invocation.environment, orders, patience);
        if (followed.snapshots.empty()) invocation.warn("no rank was seen; the command may have ended too soon");
        warn_of(followed.trouble, invocation);
        for (Snapshot& snapshot : followed.snapshots) snapshot.step.watch->exit_status = command.wait().status();
        if (!followed.snapshots.empty())
            present_watched(STDERR_FILENO, followed.snapshots, chosen_site(invocation, Deadline::after(patience)),
                            invocation);
    } catch (const std::exception& error) {
        warn_of(error.what(), invocation);
    }
    return command.wait().status();
}

int run_watch(const Invocation& invocation) {
    if (invocation.arguments.size() > 1) throw UsageError("watch takes one job's number; a command goes after --");
    ignored_ids(invocation);
    return invocation.passed_on.empty() ? watch_job(invocation) : watch_launch(invocation);
}

}  // namespace

Command watch_command() {
    std::vector<Option> options = report_options(false);
    append(options, {{"for", "SECONDS", "Look for this long (default 2, or until the command ends)"},
                     {"interval", "SECONDS", "The longest time between two looks (default 10, or 2 on a terminal)"},
                     save_option(),
                     {"timeout", "SECONDS", "End within this time, whatever hangs; after a command, from its end"}});
    return {.name = "watch",
            .summary = "See which cores and GPUs a running job really uses, and judge that",
            .options = options,
            .arguments = "[JOBID]",
            .passes_on = "COMMAND",
            .examples = {"stepcheck watch -- srun -n2 sleep 2",
                         "salloc -n2 sh -c 'srun sleep 8 & stepcheck watch --for 6; wait'"},
            .run = run_watch};
}

}  // namespace stepcheck
