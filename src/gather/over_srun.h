// Runs stepcheck on many nodes through srun, and reads their snapshots from its output.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/output.h"
#include "derive/activity.h"
#include "gather/answers.h"
#include "model/snapshot.h"
#include "os/child.h"
#include "os/deadline.h"

namespace stepcheck {

/// A program that answers with snapshots: srun with its tasks, or one such task alone.
class NodeLink {
public:
    /// `parting_signal` is as for `Child::converse`.
    NodeLink(const std::vector<std::string>& command, const Environment& environment, int parting_signal)
        : child_(Child::converse(command, environment, parting_signal)) {}

    /// Takes what has come, without waiting. Then there is more when `descriptor` becomes readable.
    void read();
    int descriptor() { return has_ended_ ? -1 : child_.channel().descriptor(); }
    bool has_ended() const { return has_ended_; }
    /// Gives every task a line on its standard input.
    void tell(const std::string& line);

    const std::map<int, Answer>& answers() const { return reader_.answers(); }
    /// The lines that it has printed besides.
    std::vector<std::string> messages() const;
    Child& process() { return child_; }

private:
    Child child_;
    AnswerReader reader_;
    bool has_ended_ = false;
};

/// srun with the options that all of our steps have. `options` come last, and win. It gives up by itself after
/// `patience`.
std::vector<std::string> srun_command(const std::vector<std::string>& options, Seconds patience);

struct SrunRequest {
    std::vector<std::string> srun_options;
    std::vector<std::string> arguments;  ///< Those that make stepcheck probe a node and call `send_over_srun`.
    Seconds timeout{};                   ///< As the user gave it.
    Deadline deadline;
};

/// The snapshots of the nodes that answer, folded. What srun says meanwhile goes to `progress`. At the deadline or an
/// interruption srun gives its job or step up. The reason for a failure holds srun's words.
Fact<Snapshot> gather_over_srun(const Environment& environment, const SrunRequest& request, Output& progress);

/// Prints a node's snapshot. `task` is this process's number in the step.
void send_over_srun(const Snapshot& snapshot, int task);

}  // namespace stepcheck
