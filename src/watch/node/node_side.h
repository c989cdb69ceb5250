#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "os/deadline.h"
#include "watch/node/processes.h"

namespace stepcheck {

/// What a node is to watch, and how.
struct WatchOrders {
    Scope scope;
    std::optional<Seconds> duration;  ///< By default, until it is told to end.
    Seconds interval{};               ///< The longest time between two looks.
    bool from_start = false;
};

/// The first argument of the process that watches a node. No user types it.
inline const std::string node_side_word = "--as-watcher";

/// The lines that it takes on its standard input. Each is answered, and the second ends it.
inline const std::string report_order = "report";
inline const std::string end_order = "end";
/// Without any line for this long, it takes the other side to have gone.
inline constexpr Seconds longest_silence{300};

/// The command that starts it. Whatever happens to it, that ends with 0, or the job's DerivedExitCode would change.
std::vector<std::string> node_side_command(const WatchOrders& orders);

/// Its main function. `words` are the arguments of that command.
int watch_this_node(const std::vector<std::string>& words, const Environment& environment);

/// The time to the next look: short just after something has started, so that a short run is seen too.
inline Seconds pause_after(Seconds since_news, Seconds interval) {
    return std::min(std::max(since_news / 2, Seconds{0.25}), interval);
}

}  // namespace stepcheck
