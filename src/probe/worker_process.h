#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_codec.h"
#include "os/child.h"

namespace stepcheck {

/// Where the worker program of that name, such as "gpu", is or would be.
std::string worker_path(std::string_view name);

/// The supervisor's side of a process that may crash or hang.
class Worker {
public:
    Worker(WorkerKind kind, Child child) : kind_(kind), child_(std::move(child)) {}
    static Worker start(WorkerKind kind, std::string_view program, const std::vector<std::string>& arguments,
                        const Environment& environment);

    /// Its next message, which is never empty. Where none comes, `failure` says why, and none is asked for again.
    Fact<Message> answer(const Deadline& deadline);
    /// The same for a message of one packed value, or of a Fact of one.
    template <class T>
    Fact<T> receive(const Deadline& deadline) {
        return answer(deadline).and_then([](const Message& message) { return unpack<Fact<T>>(message.front()); });
    }
    Fact<Message> ask(const Message& question, const Deadline& deadline);

    const std::optional<WorkerFailure>& failure() const { return failure_; }
    void add_failure_to(std::vector<WorkerFailure>& failures) const;
    Child& process() { return child_; }

private:
    WorkerKind kind_;
    Child child_;
    std::optional<WorkerFailure> failure_;
};

}  // namespace stepcheck
