#pragma once

// A Transfer on its way from the MPI worker to its supervisor.

#include <type_traits>

#include "base/text.h"
#include "model/transfer.h"
#include "os/channel.h"

namespace stepcheck {

inline Message transfer_message(const Transfer& transfer) {
    Message message{"transfer"};
    const auto add = [&]<class T>(const T& member) {
        using std::to_string;
        if constexpr (std::is_same_v<T, std::string>) {
            message.push_back(member);
        } else {
            message.push_back(to_string(member));
        }
    };
    std::apply([&](const auto&... members) { (add(members), ...); }, transfer.members());
    return message;
}

inline Transfer transfer_in(const Message& message) {
    Transfer transfer;
    std::size_t field = 0;
    const auto take = [&]<class T>(T& member) {
        const std::string& text = message.at(++field);
        if constexpr (std::is_same_v<T, std::string>) {
            member = text;
        } else if constexpr (std::is_same_v<T, PciAddress>) {
            member = PciAddress::parse(text).value_or(PciAddress{});
        } else {
            member = static_cast<T>(to_int(text).value_or(0));
        }
    };
    std::apply([&](auto&... members) { (take(members), ...); }, transfer.members());
    return transfer;
}

}  // namespace stepcheck
