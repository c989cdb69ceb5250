#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/child.h"
#include "os/descriptor.h"

namespace stepcheck {

/// The user's own command, with this process's streams, variables and terminal. It outlives this process if need be.
/// From its start on, the signals that would end this process are passed on to it instead.
class Foreground {
public:
    explicit Foreground(const std::vector<std::string>& command);

    int process() const { return process_; }
    /// Becomes readable when it may have ended.
    int descriptor() const { return signals_.get(); }
    /// Nothing while it runs.
    std::optional<Ending> ending();
    Ending wait();

private:
    pid_t process_ = -1;
    Descriptor signals_;
    std::optional<Ending> ending_;
};

}  // namespace stepcheck
