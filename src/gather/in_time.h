#pragma once

#include <type_traits>

#include "probe/worker_process.h"

namespace stepcheck {

/// What `work` returns, worked out in a child process, because any file that the user's settings name may be on a file
/// system that does not answer. An InputError or UsageError that it throws is thrown again here. If the child hangs or
/// crashes, the result says how.
template <class Work>
auto in_time(const Deadline& deadline, Work work) -> tl::expected<std::invoke_result_t<Work>, WorkerFailure> {
    Worker reader(WorkerKind::software, Child::fork([&](Channel& parent) {
                      try {
                          parent.send({"result", pack(work())});
                      } catch (const UsageError& error) {
                          parent.send({"misused", error.what()});
                      } catch (const InputError& error) {
                          parent.send({"refused", error.what()});
                      }
                  }));
    const Fact<Message> answer = reader.answer(deadline);
    if (!answer) return tl::unexpected(reader.failure().value_or(WorkerFailure{}));
    if (answer->front() == "misused") throw UsageError(answer->at(1));
    if (answer->front() == "refused") throw InputError(answer->at(1));
    return unpack<std::invoke_result_t<Work>>(answer->at(1));
}

/// The same for work that cannot be done without. Throws InputError, starting with `what`, if the child fails.
template <class Work>
auto required_in_time(const std::string& what, const Deadline& deadline, Work work) {
    auto result = in_time(deadline, work);
    if (result) return std::move(*result);
    throw InputError(what + (result.error().timed_out && interrupting_signal() == 0
                                 ? ": the file system did not answer in time"
                                 : ": the process that read it " + result.error().how));
}

}  // namespace stepcheck
