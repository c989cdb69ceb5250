#include "watch/follow.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/environment.h"
#include "base/error.h"
#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "os/deadline.h"
#include "os/foreground.h"
#include "probe/process/process.h"
#include "slurm/records.h"
#include "slurm/variables.h"
#include "watch/jobs.h"
#include "watch/node/node_side.h"
#include "watch/node/processes.h"
#include "watch/watchers.h"

namespace stepcheck {
namespace {

/// Finds the steps that a command's sruns have started, and has their jobs watched.
class StepFinder {
public:
    StepFinder(int command, const Environment& environment, Watchers& watchers)
        : table_({"", command}, environment),
          controller_(environment),
          job_(slurm_job_id(environment)),
          watchers_(watchers) {}

    /// Returns whether a new srun has come.
    bool look() {
        const Processes& processes = table_.refresh();
        const auto is_srun = [&](int id) { return processes.contains(id) && processes.at(id).program == "srun"; };
        std::erase_if(sruns_, [&](const auto& srun) { return !is_srun(srun.first); });
        const std::size_t known = sruns_.size();
        for (const auto& [id, process] : processes) {
            // Each srun has a copy of itself as a helper.
            if (is_srun(id) && !is_srun(process.parent)) sruns_.try_emplace(id, false);
        }
        try {
            if (any(sruns_, [](const auto& srun) { return !srun.second; })) find_steps(Deadline::after(Seconds{10}));
        } catch (const InputError& error) {
            trouble_ = error.what();
        }
        return sruns_.size() > known;
    }

    bool has_step(const std::string& id) const { return steps_.contains(id); }
    const std::string& trouble() const { return trouble_; }

private:
    /// Outside a job, an srun or an salloc of the command makes one.
    std::vector<std::string> job_ids(const Deadline& deadline) const {
        if (!job_.empty()) return {job_};
        const std::string session = strfmt("{}:{}", short_host_name(host_name()), ::getsid(0));
        const auto jobs = filtered(controller_.own_jobs(deadline),
                                   [&](const auto& job) { return job.is_running && job.session == session; });
        return mapped(jobs, [](const auto& job) { return job.id; });
    }

    void find_steps(const Deadline& deadline) {
        for (const std::string& id : job_ids(deadline)) {
            if (!jobs_.contains(id)) jobs_[id] = controller_.jobs(id, deadline);
            for (const JobRecord& job : jobs_[id]) {
                if (job.id != id && !job.component) continue;
                for (const StepRecord& step : controller_.steps(job, deadline)) {
                    if (!sruns_.contains(step.srun_process) ||
                        short_host_name(step.srun_host) != short_host_name(host_name()))
                        continue;
                    sruns_[step.srun_process] = true;
                    steps_.insert(step.id);
                    if (!watchers_.are_in(job)) watchers_.start_in(job, deadline);
                }
            }
        }
    }

    ProcessTable table_;
    Controller controller_;
    std::string job_;
    Watchers& watchers_;
    std::map<int, bool> sruns_;  // Whether its step is known.
    std::map<std::string, std::vector<JobRecord>> jobs_;
    std::set<std::string> steps_;
    std::string trouble_;
};

}  // namespace

Followed follow(Foreground& command, const Environment& environment, const WatchOrders& orders, Seconds patience) {
    Watchers watchers(environment, orders, patience);
    watchers.start_below(command.process());
    StepFinder finder(command.process(), environment, watchers);
    Clock::time_point news = Clock::now();
    Deadline next_report = Deadline::never();
    while (!command.ending()) {
        if (finder.look()) news = Clock::now();
        // At a time limit Slurm may kill the watchers before their last word, so they answer now and then.
        const Seconds since_news = Clock::now() - news;
        if (next_report.passed()) watchers.tell(report_order);
        if (next_report.passed() || since_news < Seconds{0.1})
            next_report = Deadline::after(std::clamp(since_news / 4, Seconds{1}, Seconds{120}));
        const Deadline next_look = next_report.within(pause_after(since_news, orders.interval) / 2);
        watchers.wait(next_look, command.descriptor());
    }
    watchers.tell(end_order);
    watchers.wait(Deadline::after(patience));
    const std::string trouble = watchers.trouble();
    return {watchers.snapshots([&](const std::string& step) { return finder.has_step(step); }),
            trouble.empty() ? finder.trouble() : trouble};
}

}  // namespace stepcheck
