#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/channel.h"

namespace stepcheck {

/// Where the ranks of one step on one node find each other, without MPI.
///
/// The first to arrive is the leader and listens on an abstract Unix socket, which leaves no file behind. Any user can
/// reach such a socket, so each side has the kernel confirm that the other is the same user.
class Meeting {
public:
    /// Joins the meeting of all that give the same `key`. It does not wait for the others.
    /// `expected` is their number with this one, if known.
    Meeting(const std::string& key, std::optional<int> expected);

    bool is_leader() const { return !leader_; }

    /// For the leader: one message from each guest, until all have spoken or the deadline passes. Guests that have not
    /// even arrived are waited for only `patience` after the last arrival, which may depend on what was heard so far.
    using Patience = std::function<Seconds(const std::vector<Message>& heard)>;
    std::vector<Message> collect(const Deadline& deadline, const Patience& patience);
    /// For the leader: answers the guest whose message `collect` returned at that position.
    void reply(std::size_t guest, const Message& message, const Deadline& deadline);

    /// For a guest: the leader's reply, or nothing if the leader has gone or does not answer.
    std::optional<Message> ask(const Message& message, const Deadline& deadline);
    /// For a guest: waits until the leader's Meeting is destroyed.
    void wait_for_end(const Deadline& deadline);

private:
    bool try_address(const std::string& name);
    /// Lets in those who are waiting.
    void admit(std::vector<Channel>& arrived);

    std::optional<int> expected_;
    int admitted_ = 0;
    Descriptor listener_;
    std::vector<Channel> guests_;
    std::optional<Channel> leader_;
};

}  // namespace stepcheck
