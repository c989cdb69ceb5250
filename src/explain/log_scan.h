#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "explain/signature.h"

namespace stepcheck {

/// All the lines of a log that carry one signature's message, with the same text kept by its `{name}`.
struct Hit {
    const Signature* signature = nullptr;
    std::string kept;
    std::string first_text;
    std::int64_t first_line = 0;  ///< Counted from 1.
    std::int64_t last_line = 0;
    std::int64_t lines = 0;
    std::vector<int> ranks;  ///< Those that the lines name, sorted.
    std::vector<std::string> hosts;
};

struct LogScan {
    std::int64_t lines = 0;
    std::vector<Hit> hits;  ///< In the order of their first lines.
};

/// These keep the memory bounded, whatever the log holds. What lies past them is still counted, but is not named.
inline constexpr int most_ranks_in_log = 1 << 20;
inline constexpr std::size_t most_hosts_in_log = 20'000;
inline constexpr std::size_t most_sightings_of_signature = 5;

/// Reads `file` to its end. Each line counts for at most one signature, the most specific.
/// Throws InputError, starting with `name`, if the file cannot be read or is compressed or a program.
LogScan scan_log(std::FILE* file, const std::string& name, const std::vector<Signature>& signatures);

}  // namespace stepcheck
