#include "gather/mpi_relay.h"

namespace stepcheck {

Fact<Message> MpiRelay::order(Message message, const Deadline& deadline) {
    // The worker gives up a little before we give up on the worker.
    const Seconds left = deadline.remaining();
    message.push_back(std::to_string((left - std::min(left / 4, Seconds{0.05})).count()));
    return worker_.ask(message, deadline);
}

bool MpiRelay::send(int rank, std::string bytes, const Deadline& deadline) {
    const Fact<Message> reply = order({"send", std::to_string(rank), std::move(bytes)}, deadline);
    return reply && reply->front() == "sent";
}

std::optional<std::pair<int, std::string>> MpiRelay::receive(const Deadline& deadline) {
    Fact<Message> reply = order({"receive"}, deadline);
    if (!reply || reply->front() != "message") return std::nullopt;
    return std::pair(to_int(reply->at(1)).value_or(0), std::move(reply->at(2)));
}

}  // namespace stepcheck
