#include "base/host_list.h"

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

constexpr std::size_t max_digits = 9;
constexpr std::size_t max_name_length = 255;

struct NumberedName {
    std::string_view prefix;
    std::string_view digits;  // Empty where the name does not end in a number.
};

NumberedName split_number(std::string_view name) {
    const std::size_t start = name.find_last_not_of("0123456789") + 1;
    if (name.size() - start > max_digits) return {name, {}};
    return {name.substr(0, start), name.substr(start)};
}

std::string padded(unsigned long long number, std::size_t width) { return strfmt("{:0{}}", number, width); }

Fact<std::vector<std::string>> expand_ranges(std::string_view ranges) {
    std::vector<std::string> numbers;
    for (const std::string& range : split(ranges, ',')) {
        const std::size_t dash = range.find('-');
        const std::string low = range.substr(0, dash);
        const auto first = to_unsigned(low);
        const auto last = dash == std::string::npos ? first : to_unsigned(range.substr(dash + 1));
        if (!first || !last || *first > *last || range.size() > 2 * max_digits + 1 || *last > 999'999'999) {
            return unknown(strfmt("'{}' is not a range of hosts", shorten(range, 40)));
        }
        if (numbers.size() + (*last - *first) >= max_hosts) return unknown(strfmt("more than {} hosts", max_hosts));
        for (auto number = *first; number <= *last; ++number) numbers.push_back(padded(number, low.size()));
    }
    if (numbers.empty()) return unknown("a host list has empty brackets");
    return numbers;
}

/// Every head followed by every tail.
Fact<std::vector<std::string>> combine(const std::vector<std::string>& heads, const std::vector<std::string>& tails) {
    if (heads.size() * tails.size() > max_hosts) return unknown(strfmt("more than {} hosts", max_hosts));
    if (heads.back().size() + tails.back().size() > max_name_length) return unknown("a host name is too long");
    std::vector<std::string> names;
    for (const std::string& head : heads) {
        for (const std::string& tail : tails) names.push_back(head + tail);
    }
    return names;
}

/// Takes the first piece off `list`: a bracket's numbers, or the plain text up to the next bracket or comma.
Fact<std::vector<std::string>> take_piece(std::string_view& list) {
    const bool bracket = list.front() == '[';
    const std::size_t end = bracket ? list.find(']') : std::min(list.find_first_of("[],"), list.size());
    if (end == 0 || end == std::string_view::npos) return unknown("a host list has unmatched brackets");
    const std::string_view piece = list.substr(0, end);
    list.remove_prefix(bracket ? end + 1 : end);
    if (bracket) return expand_ranges(piece.substr(1));
    return std::vector<std::string>{std::string(piece)};
}

/// The ranges for names that share a prefix and are in order.
std::string fold_numbers(const std::vector<std::string_view>& numbers) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0; first < numbers.size();) {
        std::size_t last = first;
        while (last + 1 < numbers.size() &&
               numbers[last + 1] == padded(to_unsigned(numbers[last]).value_or(0) + 1, numbers[first].size())) {
            ++last;
        }
        ranges.push_back(first == last ? std::string(numbers[first]) : strfmt("{}-{}", numbers[first], numbers[last]));
        first = last + 1;
    }
    return numbers.size() == 1 ? ranges.front() : "[" + join(ranges, ",") + "]";
}

}  // namespace

Fact<std::vector<std::string>> expand_host_list(std::string_view list) {
    std::vector<std::string> hosts;
    while (!list.empty()) {
        Fact<std::vector<std::string>> names = std::vector<std::string>{""};
        while (names && !list.empty() && list.front() != ',') {
            names = take_piece(list).and_then([&](const auto& tails) { return combine(*names, tails); });
        }
        if (!names) return names;
        if (!list.empty()) list.remove_prefix(1);
        if (!names->front().empty()) append(hosts, *names);
        if (hosts.size() > max_hosts) return unknown(strfmt("more than {} hosts", max_hosts));
    }
    return hosts;
}

bool host_name_less(std::string_view left, std::string_view right) {
    const auto key = [](std::string_view name) {
        const NumberedName parts = split_number(name);
        return std::tuple(parts.prefix, parts.digits.size(), parts.digits);
    };
    return key(left) < key(right);
}

std::string fold_host_list(std::vector<std::string> hosts) {
    std::sort(hosts.begin(), hosts.end(), host_name_less);
    hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
    std::vector<std::string> groups;
    for (std::size_t next = 0; next < hosts.size();) {
        const NumberedName head = split_number(hosts[next++]);
        std::vector<std::string_view> numbers{head.digits};
        while (!head.digits.empty() && next < hosts.size() && split_number(hosts[next]).prefix == head.prefix) {
            numbers.push_back(split_number(hosts[next++]).digits);
        }
        groups.push_back(std::string(head.prefix) + fold_numbers(numbers));
    }
    return join(groups, ",");
}

std::string brief_host_list(const std::vector<std::string>& hosts) {
    return shorten_list(fold_host_list(hosts), 400, hosts.size());
}

}  // namespace stepcheck
