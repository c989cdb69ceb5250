#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "os/child.h"
#include "os/deadline.h"
#include "slurm/records.h"

namespace stepcheck {

/// What the controller is asked, without the variables that would change its answers. Throws InputError.
class Controller {
public:
    explicit Controller(const Environment& environment) : environment_(without_slurm_options(environment)) {}

    /// A job, the elements of an array or the components of a heterogeneous job. None if Slurm does not know it.
    std::vector<JobRecord> jobs(const std::string& id, const Deadline& deadline) const;
    std::vector<StepRecord> steps(const JobRecord& job, const Deadline& deadline) const;

    struct OwnJob {
        std::string id;
        std::string name;  ///< Such as 4711_3.
        bool is_running = false;
        std::string session;  ///< The host and the session from which it was submitted, such as "uan01:815".
    };
    /// Those of this user that run or wait.
    std::vector<OwnJob> own_jobs(const Deadline& deadline) const;

private:
    std::string ask(const std::vector<std::string>& command, const Deadline& deadline) const;

    Environment environment_;
};

/// Whether each step takes one of the few places on a Slingshot network, unless it is told not to.
/// The controller is asked at once, and works on that beside other questions.
class NetworkQuestion {
public:
    explicit NetworkQuestion(const Environment& environment);
    bool answer(const Deadline& deadline);

private:
    Child scontrol_;
};

/// What `stepcheck watch` is to look at.
struct WatchTarget {
    std::vector<JobRecord> jobs;  ///< All are this user's, and running.
    std::string step{};           ///< Empty for all.
};

/// `name` is such as 4711, 4711_3, 4711+1 or 4711.0. Without one it is the job of this shell, or the user's only one.
/// Throws InputError, with the reason, where that cannot be watched.
WatchTarget find_watch_target(const std::optional<std::string>& name, const Environment& environment,
                              const Deadline& deadline);

}  // namespace stepcheck
