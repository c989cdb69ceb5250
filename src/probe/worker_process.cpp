#include "probe/worker_process.h"

#include "base/format.h"
#include "os/files.h"

namespace stepcheck {

std::string worker_path(std::string_view name) {
    static const std::string prefix = install_prefix();
    return strfmt("{}/libexec/stepcheck/stepcheck-{}", prefix, name);
}

Worker Worker::start(WorkerKind kind, std::string_view program, const std::vector<std::string>& arguments,
                     const Environment& environment) {
    std::vector<std::string> command{worker_path(program)};
    append(command, arguments);
    return {kind, Child::spawn(command, environment)};
}

Fact<Message> Worker::answer(const Deadline& deadline) {
    if (!failure_) {
        std::optional<Message> message = child_.channel().receive(deadline);
        if (message && !message->empty()) return std::move(*message);
        // One that hangs is left until this object goes: a launcher may end the step the moment an MPI process dies.
        // One that is ending closes its descriptors a moment before its status can be had.
        const Ending ending = child_.channel().peer_has_gone()
                                  ? child_.finish(Deadline::after(Seconds{0.5}, Seconds{60}))
                                  : Ending{Ending::Kind::timed_out, 0};
        constexpr std::size_t output_kept = 1500;
        failure_ = WorkerFailure{kind_, ending.describe(), ending.kind == Ending::Kind::timed_out,
                                 std::string(trim(child_.output(output_kept)))};
    }
    return unknown(strfmt("the {} worker {}", kind_, failure_->how));
}

Fact<Message> Worker::ask(const Message& question, const Deadline& deadline) {
    child_.channel().send(question, deadline);
    return answer(deadline);
}

void Worker::add_failure_to(std::vector<WorkerFailure>& failures) const {
    if (failure_) failures.push_back(*failure_);
}

}  // namespace stepcheck
