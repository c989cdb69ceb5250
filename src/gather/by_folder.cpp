
#include "gather/by_folder.h"

#include <unistd.h>

#include <random>
#include <unordered_set>

#include "gather/mailbox.h"
#include "snapshot/fold.h"
#include "snapshot/wire.h"

namespace stepcheck {
namespace {

const std::string first_nodes_mark = "first";
const std::string other_nodes_mark = "others";
const std::string call_file = "call";

/// Waits for one node's part in the exchange. It ends early unless `sign` shows that the directory is shared.
class Vigil {
public:
    Vigil(const Mailbox& box, const std::string& sign, const Deadline& unsure, const Deadline& end)
        : box_(box), sign_(sign), unsure_(unsure), end_(end) {}

    bool has_sign() const { return has_sign_; }

    /// Pauses, longer each time, so that thousands of nodes do not flood the file server. False at the end.
    bool pause() {
        has_sign_ = has_sign_ || box_.has(sign_);
        const Deadline& deadline = has_sign_ ? end_ : unsure_;
        if (deadline.passed()) return false;
        wait_until_ready({}, deadline.within(pause_));
        pause_ = std::min(pause_ * 1.2, Seconds{1});
        box_.refresh();
        return true;
    }

private:
    const Mailbox& box_;
    const std::string& sign_;
    Deadline unsure_;
    Deadline end_;
    bool has_sign_ = false;
    Seconds pause_{1e-3};
};

Fact<std::string> collect_parts(const Mailbox& box, Vigil vigil, const std::string& own, int ranks) {
    const std::string word = strfmt("{:08x}.", std::random_device{}());
    if (!box.write(call_file, word)) return unknown("cannot write in " + box.place());
    Folder folder;
    folder.add(unpack_snapshot(own));
    std::unordered_set<std::string> taken;
    const auto take_new = [&] {
        for (const std::string& name : box.names()) {
            if (!name.starts_with(word) || taken.contains(name)) continue;
            const Fact<std::string> bytes = box.read(name);
            if (bytes) folder.add(unpack_snapshot(*bytes));
            if (bytes) taken.insert(name);
        }
    };
    while (folder.rank_count() < ranks && vigil.pause()) take_new();

    // The call goes first, or a node would answer it again in its next run.
    for (const std::string& name : {call_file, first_nodes_mark, other_nodes_mark}) box.remove(name);
    for (const std::string& name : taken) box.remove(name);
    if (taken.empty() && !vigil.has_sign()) return unknown("no other node has written in " + box.place());
    return pack_snapshot(std::move(folder).finish());
}

Fact<std::string> hand_part_in(const Mailbox& box, Vigil vigil, const std::string& own, int rank) {
    std::string written;
    do {
        if (!written.empty() && !box.has(written)) return "";
        const Fact<std::string> word = box.read(call_file);
        if (!word || *word + std::to_string(rank) == written) continue;
        if (!written.empty()) box.remove(written);
        written = *word + std::to_string(rank);
        if (!box.write(written, own)) return unknown("cannot write in " + box.place());
    } while (vigil.pause());
    if (!written.empty() && !box.remove(written)) return "";
    box.remove(other_nodes_mark);
    return unknown("the node of rank 0 has not written in " + box.place());
}

void carry_parts(Channel& leader, const Environment& environment, const Task& task, const Schedule& schedule) {
    const std::string launch = task.run + environment.text("SLURM_CLUSTER_NAME");
    const Fact<Mailbox> box =
        Mailbox::open(environment, strfmt(".stepcheck-{}-{:016x}", ::geteuid(), std::hash<std::string>{}(launch)),
                      task.node_index == 0 ? first_nodes_mark : other_nodes_mark);
    const std::optional<Message> part = leader.receive(schedule.end());
    if (box && (!part || part->front().empty())) {
        for (const std::string& mark : {first_nodes_mark, other_nodes_mark}) box->remove(mark);
        return box->leave();
    }
    const Fact<std::string> result = box.and_then([&](const Mailbox& open) {
        const Deadline unsure = schedule.first_sign(open.is_on_network());
        return part->at(1) == "root"
                   ? collect_parts(open, {open, other_nodes_mark, unsure, schedule.parent()}, part->at(0), task.size)
                   : hand_part_in(open, {open, first_nodes_mark, unsure, schedule.root()}, part->at(0), task.rank);
    });
    if (box) box->leave();
    leader.send({result ? "done" : "alone", result ? *result : result.error().reason});
}

}  // namespace

FolderPost::FolderPost(const Environment& environment, const Task& task, const Schedule& schedule)
    : schedule_(schedule),
      courier_(WorkerKind::software,
               Child::fork([&](Channel& leader) { carry_parts(leader, environment, task, schedule); })) {}

FolderPost::~FolderPost() {
    // A step that has ended early must leave nothing either.
    const Deadline deadline = Deadline::after(Seconds{0.5}, Seconds{0.5});
    courier_.process().channel().send({""}, deadline);
    courier_.process().finish(deadline);
}

Fact<Snapshot> FolderPost::exchange(const Snapshot& part) {
    const bool is_root = has(part.hosts.front().ranks, 0);
    const Fact<Message> answer = courier_.ask({pack_snapshot(part), is_root ? "root" : ""}, schedule_.end());
    if (!answer) return unknown("the file system did not answer");
    if (answer->front() != "done") return unknown(answer->at(1));
    return unpack_snapshot(answer->at(1));
}

}  // namespace stepcheck
