#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/child.h"

namespace stepcheck {

/// Where the worker program of that name, such as "gpu", is or would be.
std::string worker_path(std::string_view name);

/// The supervisor's side of a process that may crash or hang.
class Worker {
public:
    /// `title` names it in findings, as in "HIP".
    Worker(std::string title, Child child) : title_(std::move(title)), child_(std::move(child)) {}
    static Worker start(std::string title, std::string_view program, const std::vector<std::string>& arguments,
                        const Environment& environment);

    /// Its next message, which is never empty. Where none comes, `failure` says why, and none is asked for again.
    Fact<Message> answer(const Deadline& deadline);
    Fact<Message> ask(const Message& question, const Deadline& deadline);

    const std::optional<WorkerFailure>& failure() const { return failure_; }
    void add_failure_to(std::vector<WorkerFailure>& failures) const;
    Child& process() { return child_; }

private:
    std::string title_;
    Child child_;
    std::optional<WorkerFailure> failure_;
};

}  // namespace stepcheck
