#include "gather/over_srun.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/format.h"
#include "gather/answers.h"
#include "os/files.h"
#include "snapshot/fold.h"
#include "snapshot/wire.h"

namespace stepcheck {
namespace {

/// Returns how many of srun's messages have been shown.
std::size_t wait_and_relay(NodeLink& srun, const Deadline& deadline, Output& progress) {
    std::size_t shown = 0;
    while (!deadline.passed()) {
        pollfd output{srun.descriptor(), POLLIN, 0};
        const bool has_more = wait_until_ready({&output, 1}, deadline.within(Seconds{0.5}));
        srun.read();
        if (srun.has_ended()) break;
        if (has_more) continue;
        for (const std::vector<std::string> messages = srun.messages(); shown < messages.size(); ++shown)
            progress.line(messages[shown], Style::dim);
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

Snapshot join_answers(const std::map<int, Answer>& answers) {
    Folder folder;
    for (const auto& [task, answer] : answers) folder.add(unpack_snapshot(answer.snapshots.at(0)));
    return std::move(folder).finish();
}

}  // namespace

void NodeLink::read() {
    std::array<char, 65536> block;  // NOLINT(*-member-init): filled by recv
    while (!has_ended_) {
        const ssize_t count = ::recv(descriptor(), block.data(), block.size(), MSG_DONTWAIT);
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
        has_ended_ = count <= 0;
        if (count > 0) reader_.take({block.data(), static_cast<std::size_t>(count)});
    }
}

void NodeLink::tell(const std::string& line) {
    ::send(descriptor(), (line + "\n").data(), line.size() + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::vector<std::string> NodeLink::messages() const {
    const std::string errors = child_.output();
    std::vector<std::string> lines = split_at_any(errors.substr(0, errors.rfind('\n') + 1), "\n");
    if (has_ended_) append(lines, reader_.other_lines());
    return lines;
}

std::vector<std::string> srun_command(const std::vector<std::string>& options, Seconds patience) {
    const int seconds = static_cast<int>(std::clamp(patience.count(), 2.0, 86400.0));
    return flattened<std::string>(
        {{"srun", "--job-name=stepcheck", "--mpi=none", strfmt("--immediate={}", seconds)}, options});
}

Fact<Snapshot> gather_over_srun(const Environment& environment, const SrunRequest& request, Output& progress) {
    catch_interruptions();
    const auto start = srun_command(request.srun_options, request.timeout + Seconds{10});
    NodeLink srun(flattened<std::string>({start, {own_program()}, request.arguments}), environment, SIGTERM);
    const std::size_t shown = wait_and_relay(srun, request.deadline, progress);
    if (!srun.has_ended() || interrupting_signal() != 0) {
        give_job_up(srun.process());
        if (interrupting_signal() != 0) return unknown("interrupted, and the job was withdrawn");
        return unknown(
            strfmt("no compute node answered within {:g} s, and the job was withdrawn\n--timeout SECONDS waits longer",
                   request.timeout.count()));
    }
    const Ending ending = srun.process().finish(Deadline::after(Seconds{20}));
    if (ending.succeeded() && !srun.answers().empty()) return join_answers(srun.answers());
    std::vector<std::string> lines{ending.succeeded() ? "srun passed on no answer" : "srun " + ending.describe()};
    const std::vector<std::string> messages = srun.messages();
    lines.insert(lines.end(), messages.begin() + std::min(shown, messages.size()), messages.end());
    return unknown(shorten(join(lines, "\n"), 4000));
}

void send_over_srun(const Snapshot& snapshot, int task) {
    if (!write_all(STDOUT_FILENO, answer_lines(task, "", {snapshot}))) throw InputError("cannot write the output");
}

}  // namespace stepcheck
