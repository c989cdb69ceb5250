#include "os/memory_guard.h"

#include <unistd.h>

#include <utility>

#include "base/text.h"
#include "os/files.h"

namespace stepcheck {
namespace {

const MemoryGuard* innermost_guard = nullptr;

}  // namespace

MemoryGuard::MemoryGuard(const std::string& subject)
    : message_("stepcheck: " + printable(subject) + ": too large for the memory that this process may use\n"),
      outer_(std::exchange(innermost_guard, this)),
      outer_handler_(std::set_new_handler(give_up)) {}

MemoryGuard::~MemoryGuard() {
    std::set_new_handler(outer_handler_);
    innermost_guard = outer_;
}

void MemoryGuard::give_up() {
    write_all(STDERR_FILENO, innermost_guard->message_);
    ::_exit(2);
}

}  // namespace stepcheck
