#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "check/judge.h"
#include "explain/log_scan.h"

namespace stepcheck {

/// One failure in a log, with its repeats and its consequences.
struct LogFinding {
    /// Its `fix` is that of the only cause, or else each cause's under a comment that names it.
    Finding finding;
    std::int64_t line = 0;
    std::int64_t lines = 0;
    std::vector<Cause> causes;  ///< Those that the line and the snapshot leave possible. Never empty.
    std::string check;          ///< The command that tells them apart or confirms the only one. May be empty.
    std::vector<std::string> from_snapshot{};  ///< Evidence besides the log's.
};

/// The failures in the order of the log. `snapshot`, unless null, is the verdict on the same job, and chooses among
/// the causes of a message. Those with an id in `ignore` are left out, and what they led to stands on its own.
std::vector<LogFinding> diagnose(const LogScan& scan, const Assessment* snapshot,
                                 const std::vector<std::string>& ignore = {});

}  // namespace stepcheck
