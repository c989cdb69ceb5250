#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "gather/over_srun.h"
#include "model/snapshot.h"
#include "os/deadline.h"
#include "slurm/records.h"
#include "watch/jobs.h"
#include "watch/node/node_side.h"

namespace stepcheck {

/// The processes that watch for us: one on each node of some jobs, and perhaps one on this host.
class Watchers {
public:
    /// A step that cannot start within `patience` is given up.
    Watchers(const Environment& environment, WatchOrders orders, Seconds patience);
    Watchers(const Watchers&) = delete;
    Watchers& operator=(const Watchers&) = delete;
    /// Whatever is still there gets the end of its input, and leaves by itself.
    ~Watchers();

    void start_in(const JobRecord& job, const Deadline& deadline);
    /// For a process on this host, and all that it starts.
    void start_below(int process);
    bool are_in(const JobRecord& job) const;

    /// Takes answers until the deadline, until all have ended, or until `other` becomes readable.
    void wait(const Deadline& deadline, int other = -1);
    bool have_ended() const;
    /// Asks all for an answer, and waits for that.
    void ask(const Deadline& deadline);
    /// Gives all an order, and does not wait.
    void tell(const std::string& order);

    /// From the latest answers. `is_wanted` chooses among the steps of the jobs, by their ids.
    std::vector<Snapshot> snapshots(const std::function<bool(const std::string& step)>& is_wanted) const;
    /// What has kept nodes from answering, in words. Empty if all have.
    std::string trouble() const;

private:
    struct Post {
        NodeLink link;
        std::optional<JobRecord> job{};
        NodeGroup nodes{};
    };

    void start_post(const JobRecord& job, const NodeGroup& nodes);
    bool wait_for_more(const Deadline& deadline, int other);
    static std::vector<std::string> silent_hosts(const Post& post);

    Environment environment_;
    WatchOrders orders_;
    Seconds patience_;
    NetworkQuestion network_;
    std::optional<bool> limits_networks_;
    std::list<Post> posts_;
    Deadline next_sign_of_life_ = Deadline::never();
};

}  // namespace stepcheck
