#include "gather/over_srun.h"

#include <csignal>

#include "base/error.h"
#include "base/format.h"
#include "os/child.h"
#include "os/files.h"
#include "slurm/srun_line.h"
#include "snapshot/fold.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

// srun mixes the output of tasks within lines of more than 1024 bytes, and prologs and --label add text of their own.
// So a snapshot travels as short lines, each with this mark and the task's number.
constexpr std::string_view side_mark = "stepcheck-side ";
constexpr std::size_t side_line_length = 800;
constexpr std::size_t most_side_output = 256 * mebibyte;

struct SrunOutput {
    std::map<std::string, std::string> snapshots;  ///< By task.
    std::vector<std::string> messages;
};

SrunOutput sort_srun_output(const std::string& text) {
    SrunOutput output;
    for (const std::string& line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
        const std::size_t mark = line.find(side_mark);
        const std::size_t task = mark + side_mark.size();
        if (const std::size_t gap = line.find(' ', task); mark != std::string::npos && gap != std::string::npos) {
            output.snapshots[line.substr(task, gap - task)] += line.substr(gap + 1);
        } else if (!trim(line).empty()) {
            output.messages.push_back(line);
        }
    }
    return output;
}

/// Waits until srun closes its input, which is our channel, by ending. False if the deadline came first.
bool wait_for_srun(Child& srun, const Deadline& deadline) {
    srun.channel().receive(deadline);
    return srun.channel().peer_has_gone();
}

/// Returns how many of srun's messages have been shown.
std::size_t wait_and_relay(Child& srun, const Deadline& deadline, Output& progress) {
    std::size_t shown = 0;
    while (!wait_for_srun(srun, deadline.within(Seconds{0.5})) && !deadline.passed()) {
        const std::vector<std::string> messages = sort_srun_output(srun.output()).messages;
        for (; shown < messages.size(); ++shown) progress.line(messages[shown], Style::dim);
        progress.flush();
    }
    return shown;
}

/// On SIGTERM srun withdraws a request that is waiting, and ends a step that runs. SIGKILL would leave either behind.
void give_job_up(Child& srun) {
    constexpr Seconds time_to_tidy{20};
    const Deadline deadline = Deadline::after(time_to_tidy, time_to_tidy);
    srun.send_signal(SIGTERM);
    srun.finish(deadline);
}

Fact<Snapshot> join_answers(const std::map<std::string, std::string>& texts) try {
    Folder folder;
    for (const auto& [task, text] : texts) folder.add(parse_snapshot(text, "the answer of task " + task));
    return std::move(folder).finish();
} catch (const InputError& error) {
    return unknown(error.what());
}

}  // namespace

Fact<Snapshot> gather_over_srun(const Environment& environment, const SrunRequest& request, Output& progress) {
    // The caller's options come last and win. --immediate ends the wait even if srun outlives us after all.
    const int backstop = static_cast<int>(std::min(request.timeout.count(), 86400.0)) + 10;
    const Words start{"srun", "--job-name=stepcheck", "--mpi=none", strfmt("--immediate={}", backstop)};
    catch_interruptions();
    Child srun = Child::spawn(flattened<std::string>({start, request.srun_options, {own_program()}, request.arguments}),
                              environment, SIGTERM);
    const std::size_t shown = wait_and_relay(srun, request.deadline, progress);
    if (!srun.channel().peer_has_gone() || interrupting_signal() != 0) {
        give_job_up(srun);
        if (interrupting_signal() != 0) return unknown("interrupted, and the job was withdrawn");
        return unknown(
            strfmt("no compute node answered within {:g} s, and the job was withdrawn\n--timeout SECONDS waits longer",
                   request.timeout.count()));
    }
    const Ending ending = srun.finish(Deadline::after(Seconds{20}));
    SrunOutput output = sort_srun_output(srun.output(most_side_output));
    if (ending.succeeded() && !output.snapshots.empty()) return join_answers(output.snapshots);

    std::vector<std::string> lines{ending.succeeded() ? "srun passed on no answer" : "srun " + ending.describe()};
    lines.insert(lines.end(), output.messages.begin() + std::min(shown, output.messages.size()), output.messages.end());
    return unknown(shorten(join(lines, "\n"), 4000));
}

void send_over_srun(const Snapshot& snapshot, int task) {
    const std::string text = replace_all(snapshot_text(snapshot), "\n", " ");
    for (std::size_t at = 0; at < text.size(); at += side_line_length) {
        if (!write_all(STDOUT_FILENO, strfmt("{}{} {}\n", side_mark, task, text.substr(at, side_line_length))))
            throw InputError("cannot write the output");
    }
}

}  // namespace stepcheck
