#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/environment.h"
#include "probe/process/launcher.h"

namespace stepcheck {

/// The variable that marks stepcheck's own watchers, which are no ranks.
inline constexpr const char* watcher_variable = "STEPCHECK_WATCHER";

/// Since the host started.
double uptime_seconds();

/// Whose processes to follow: those of a Slurm job on this node, or else one process and all that it starts.
struct Scope {
    std::string job{};
    int root = 0;
};

struct Process {
    int id = 0;
    int parent = 0;
    std::string name{};   ///< The kernel's, which a program may change.
    std::string image{};  ///< Changes when it calls exec.
    double started = 0;   ///< In `uptime_seconds`.
    double cpu_seconds = 0;
    int threads = 1;
    bool waits_for_disk = false;

    std::string program{};  ///< The name of its file.
    std::string step{};     ///< Slurm's, such as 4711.0.
    Task task{};            ///< Its own, or else that of its parent.
    /// Equal in a rank, its wrappers and its workers. What a launcher starts has that of the launcher, a slash and
    /// more.
    std::string family{};
    std::optional<int> local_rank{};  ///< LOCAL_RANK.
};

using Processes = std::map<int, Process>;

/// Follows the processes of a scope. It reads only those of this user.
class ProcessTable {
public:
    ProcessTable(Scope scope, Environment environment)
        : scope_(std::move(scope)), environment_(std::move(environment)) {}

    /// Those that are there now.
    const Processes& refresh();
    /// Whether a process was there at the last refresh and is this user's, within the scope or not.
    bool is_own(int id) const { return followed_.contains(id) || own_.contains(id); }

private:
    void find_new(const std::vector<int>& ids);
    void adopt_descendants(Processes& found);
    void adopt_listed(Processes& found);
    void identify(Process& process) const;

    Scope scope_;
    Environment environment_;
    Processes followed_;
    std::unordered_map<int, int> looks_;  // How often each other process has been considered.
    std::unordered_set<int> own_;
};

}  // namespace stepcheck
