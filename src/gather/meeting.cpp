#include "gather/meeting.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <thread>

#include "base/format.h"
#include "base/lists.h"
#include "probe/process/process.h"

namespace stepcheck {
namespace {

bool is_own_user(const Descriptor& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid();
}

}  // namespace

Meeting::Meeting(const std::string& key, std::optional<int> expected) : expected_(expected) {
    if (expected == 1) return;
    // Where someone else holds a name, all ranks move on to the same next one. With none left each leads itself.
    constexpr int names_to_try = 8;
    const std::size_t step = std::hash<std::string>{}(host_name() + "/" + key);
    for (int i = 0; i < names_to_try; ++i) {
        if (try_address(strfmt("stepcheck-{}-{:x}-{}", ::geteuid(), step, i))) return;
    }
}

bool Meeting::try_address(const std::string& name) {
    sockaddr_un address{AF_UNIX, {}};
    const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const auto* const generic = reinterpret_cast<const sockaddr*>(&address);
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    // A leader that has bound the name may not be listening yet.
    for (Seconds pause{100e-6}; pause < Seconds{0.5}; pause *= 2) {
        Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
        if (::bind(socket.get(), generic, size) == 0 && ::listen(socket.get(), SOMAXCONN) == 0) {
            listener_ = std::move(socket);
            return true;
        }
        if (errno != EADDRINUSE) return false;
        if (::connect(socket.get(), generic, size) == 0) {
            if (!is_own_user(socket)) return false;
            leader_.emplace(std::move(socket));
            return true;
        }
        std::this_thread::sleep_for(pause);
    }
    return false;
}

void Meeting::admit(std::vector<Channel>& arrived) {
    while (listener_) {
        Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!socket) break;
        if (!is_own_user(socket)) continue;
        arrived.emplace_back(std::move(socket));
        if (++admitted_ + 1 == expected_) listener_ = Descriptor();
    }
}

std::vector<Message> Meeting::collect(const Deadline& deadline, const Patience& patience) {
    std::vector<Message> messages;
    std::vector<Channel> arrived;  // And yet to speak.
    Deadline doors_close = deadline.within(patience(messages));
    while (true) {
        admit(arrived);
        for (Channel& guest : arrived) {
            if (std::optional<Message> message = guest.receive(Deadline::after(Seconds{0}))) {
                messages.push_back(std::move(*message));
                guests_.push_back(std::exchange(guest, Channel()));
                doors_close = deadline.within(patience(messages));
            }
        }
        std::erase_if(arrived, [](const Channel& guest) { return guest.peer_has_gone(); });
        if (deadline.passed() || (arrived.empty() && (!listener_ || doors_close.passed()))) break;

        auto waits = mapped(arrived, [](const Channel& guest) { return pollfd{guest.descriptor(), POLLIN, 0}; });
        waits.push_back({listener_.get(), POLLIN, 0});
        wait_until_ready(waits, arrived.empty() ? doors_close : deadline);
    }
    listener_ = Descriptor();
    return messages;
}

void Meeting::reply(std::size_t guest, const Message& message, const Deadline& deadline) {
    guests_[guest].send(message, deadline);
}

std::optional<Message> Meeting::ask(const Message& message, const Deadline& deadline) {
    if (!leader_ || !leader_->send(message, deadline)) return std::nullopt;
    return leader_->receive(deadline);
}

void Meeting::wait_for_end(const Deadline& deadline) {
    if (leader_) leader_->receive(deadline);
}

}  // namespace stepcheck
