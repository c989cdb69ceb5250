#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/deadline.h"
#include "os/descriptor.h"

namespace stepcheck {

/// A list of byte strings. By convention the first says what the others are.
using Message = std::vector<std::string>;

/// A message as bytes that tell their own length.
std::string framed(const Message& message);
/// Takes the first message off `bytes`, if it is there whole.
std::optional<Message> take_framed(std::string_view& bytes);

/// Messages over a stream socket, between two of our own processes on one host.
class Channel {
public:
    Channel() = default;
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    /// False if the peer has gone or the deadline has passed.
    bool send(const Message& message, const Deadline& deadline = Deadline::never());
    /// Nothing if the peer has gone or the deadline has passed. A later call goes on where this one stopped.
    std::optional<Message> receive(const Deadline& deadline = Deadline::never());

    bool peer_has_gone() const { return !socket_ || ended_; }
    int descriptor() const { return socket_.get(); }

private:
    std::optional<Message> take_message();

    Descriptor socket_;
    std::string received_;
    bool ended_ = false;
};

}  // namespace stepcheck
