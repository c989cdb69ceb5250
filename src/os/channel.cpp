#include "os/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace stepcheck {
namespace {

// A message is a frame that holds one frame for each string. A frame is a length and that many bytes.
using FrameLength = std::uint64_t;

void add_frame(std::string& bytes, std::string_view content) {
    const FrameLength length = content.size();
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.append(content);
}

std::optional<std::string_view> take_frame(std::string_view& bytes) {
    FrameLength length = 0;
    if (bytes.size() < sizeof length) return std::nullopt;
    std::memcpy(&length, bytes.data(), sizeof length);
    if (bytes.size() - sizeof length < length) return std::nullopt;
    const std::string_view content = bytes.substr(sizeof length, length);
    bytes.remove_prefix(sizeof length + length);
    return content;
}

bool wait_for(const Descriptor& socket, short event, const Deadline& deadline) {
    pollfd wanted{socket.get(), event, 0};
    return wait_until_ready({&wanted, 1}, deadline);
}

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

std::string framed(const Message& message) {
    std::string body;
    for (const std::string& field : message) add_frame(body, field);
    std::string bytes;
    add_frame(bytes, body);
    return bytes;
}

std::optional<Message> take_framed(std::string_view& bytes) {
    std::optional<std::string_view> body = take_frame(bytes);
    if (!body) return std::nullopt;
    Message message;
    while (const auto field = take_frame(*body)) message.emplace_back(*field);
    return message;
}

bool Channel::send(const Message& message, const Deadline& deadline) {
    const std::string bytes = framed(message);
    for (std::string_view rest = bytes; !rest.empty();) {
        const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0) {
            rest.remove_prefix(count);
        } else if (!should_retry() || !wait_for(socket_, POLLOUT, deadline)) {
            return false;
        }
    }
    return true;
}

std::optional<Message> Channel::take_message() {
    std::string_view rest = received_;
    std::optional<Message> message = take_framed(rest);
    received_.erase(0, received_.size() - rest.size());
    return message;
}

std::optional<Message> Channel::receive(const Deadline& deadline) {
    std::array<char, 65536> block;  // NOLINT(*-member-init): filled by recv
    while (true) {
        if (std::optional<Message> message = take_message()) return message;
        if (peer_has_gone() || !wait_for(socket_, POLLIN, deadline)) return std::nullopt;
        const ssize_t count = ::recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
        if (count > 0) {
            received_.append(block.data(), count);
        } else if (count == 0 || !should_retry()) {
            ended_ = true;
        }
    }
}

}  // namespace stepcheck
