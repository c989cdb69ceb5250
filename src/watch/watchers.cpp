#include "watch/watchers.h"

#include <functional>
#include <unordered_set>

#include "base/environment.h"
#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/text.h"
#include "gather/over_srun.h"
#include "model/snapshot.h"
#include "os/deadline.h"
#include "slurm/records.h"
#include "slurm/srun_line.h"
#include "snapshot/wire.h"
#include "watch/launches.h"
#include "watch/node/node_side.h"
#include "watch/node/processes.h"

namespace stepcheck {

Watchers::Watchers(const Environment& environment, WatchOrders orders, Seconds patience)
    : environment_(without_slurm_options(environment)),
      orders_(std::move(orders)),
      patience_(patience),
      network_(environment) {
    environment_.set(watcher_variable, "1");
    tell("");
}

// A signal to srun would make it kill its tasks, and that would change the job's DerivedExitCode.
Watchers::~Watchers() {
    for (Post& post : posts_) post.link.process().abandon();
}

void Watchers::start_post(const JobRecord& job, const NodeGroup& nodes) {
    Words options = overlapping_options(job, nodes);
    if (limits_networks_ == true) options.emplace_back("--network=no_vni");
    WatchOrders orders = orders_;
    orders.scope = {job.id};
    posts_.push_back(
        {{flattened<std::string>({srun_command(options, patience_), node_side_command(orders)}), environment_, 0},
         job,
         nodes});
}

void Watchers::start_in(const JobRecord& job, const Deadline& deadline) {
    if (!limits_networks_) limits_networks_ = network_.answer(deadline);
    for (const NodeGroup& nodes : job.groups) start_post(job, nodes);
}

void Watchers::start_below(int process) {
    WatchOrders orders = orders_;
    orders.scope = {"", process};
    posts_.push_back({{node_side_command(orders), environment_, 0}});
}

bool Watchers::are_in(const JobRecord& job) const {
    return any(posts_, [&](const Post& post) { return post.job && post.job->id == job.id; });
}

bool Watchers::have_ended() const {
    return all(posts_, [](const Post& post) { return post.link.has_ended(); });
}

void Watchers::tell(const std::string& order) {
    for (Post& post : posts_) post.link.tell(order);
    next_sign_of_life_ = Deadline::after(longest_silence / 5, longest_silence);
}

/// False once there is no reason to wait on.
bool Watchers::wait_for_more(const Deadline& deadline, int other) {
    if (next_sign_of_life_.passed()) tell("");
    std::vector<pollfd> outputs{{other, POLLIN, 0}};
    for (Post& post : posts_) outputs.push_back({post.link.descriptor(), POLLIN, 0});
    wait_until_ready(outputs, deadline.within(next_sign_of_life_.remaining()));
    for (auto post = posts_.begin(); post != posts_.end();) {
        post->link.read();
        // Without the GPUs there are still the cores and the libraries to see.
        const bool is_refused = post->link.has_ended() && post->link.answers().empty() && post->nodes.gpus > 0 &&
                                !post->link.process().finish(Deadline::after(Seconds{1})).succeeded();
        if (is_refused) start_post(*post->job, {post->nodes.hosts, 0});
        post = is_refused ? posts_.erase(post) : std::next(post);
    }
    return !deadline.passed() && outputs.front().revents == 0 && (other >= 0 || !have_ended());
}

void Watchers::wait(const Deadline& deadline, int other) {
    for (bool goes_on = other >= 0 || !have_ended(); goes_on;) goes_on = wait_for_more(deadline, other);
}

void Watchers::ask(const Deadline& deadline) {
    const auto answer_count = [&] {
        long count = 0;
        for (const Post& post : posts_) {
            for (const auto& [task, answer] : post.link.answers()) count += answer.count;
        }
        return count;
    };
    long wanted = answer_count();
    for (const Post& post : posts_) wanted += post.link.has_ended() ? 0 : count_of(post.nodes.hosts);
    tell(report_order);
    for (bool goes_on = true; goes_on && answer_count() < wanted;) goes_on = wait_for_more(deadline, -1);
}

std::vector<std::string> Watchers::silent_hosts(const Post& post) {
    std::unordered_set<std::string> heard;
    for (const auto& [task, answer] : post.link.answers()) {
        if (answer.problem.empty()) heard.insert(answer.node);
    }
    return filtered(post.nodes.hosts, [&](const std::string& host) { return !heard.contains(host); });
}

std::vector<Snapshot> Watchers::snapshots(const std::function<bool(const std::string& step)>& is_wanted) const {
    LaunchFolder folder;
    for (const Post& post : posts_) {
        for (const auto& [task, answer] : post.link.answers()) {
            for (const std::string& bytes : answer.snapshots) {
                Snapshot part = unpack_snapshot(bytes);
                if (!post.job || is_wanted(part.step.id)) folder.add(std::move(part), post.job ? &*post.job : nullptr);
            }
        }
    }
    std::vector<Snapshot> snapshots = std::move(folder).finish();
    for (const Post& post : posts_) {
        const std::vector<std::string> silent = silent_hosts(post);
        for (Snapshot& snapshot : snapshots) {
            if (post.job && snapshot.step.watch->job == post.job->name)
                append(snapshot.step.watch->silent_hosts, silent);
        }
    }
    return snapshots;
}

std::string Watchers::trouble() const {
    std::vector<std::string> lines;
    for (const Post& post : posts_) {
        const std::vector<std::string> silent = silent_hosts(post);
        if (!silent.empty())
            lines.push_back(
                strfmt("no answer came from {}{}", brief_host_list(silent), post.link.has_ended() ? "" : " in time"));
        for (const auto& [task, answer] : post.link.answers()) {
            if (!answer.problem.empty() && !has(lines, answer.problem)) lines.push_back(answer.problem);
        }
        if (!silent.empty() || post.link.answers().empty()) append(lines, post.link.messages());
    }
    lines.resize(std::min<std::size_t>(lines.size(), 8));
    return join(lines, "\n");
}

}  // namespace stepcheck
