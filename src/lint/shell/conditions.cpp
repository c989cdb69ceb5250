#include "lint/shell/conditions.h"

#include <fnmatch.h>

#include <map>
#include <span>

#include "base/json_codec.h"
#include "base/text.h"
#include "lint/shell/values.h"

namespace stepcheck {
namespace {

Truth is_empty(const std::string& value) {
    if (!has_gap(value)) return value.empty();
    return value.front() == '\x01' && value.back() == '\x02' ? std::nullopt : Truth(false);
}

Truth compare(const std::string& left, const std::string& sign, const std::string& right) {
    if (sign == "=" || sign == "==" || sign == "!=") {
        const Truth same = right.empty() ? is_empty(left) : fits_pattern(left, right);
        return sign == "!=" ? negated(same) : same;
    }
    const std::optional<int> one = to_int(left);
    const std::optional<int> other = to_int(right);
    const std::map<std::string, bool> results{{"-eq", one == other}, {"-ne", one != other}, {"-lt", one < other},
                                              {"-le", one <= other}, {"-gt", one > other},  {"-ge", one >= other}};
    return one && other && results.contains(sign) ? Truth(results.at(sign)) : std::nullopt;
}

}  // namespace

Truth fits_pattern(const std::string& value, const std::string& pattern) {
    constexpr std::size_t longest = 256;
    if (pattern == "*") return true;
    if (has_gap(value) || has_gap(pattern) || value.size() + pattern.size() > longest) return std::nullopt;
    return ::fnmatch(pattern.c_str(), value.c_str(), 0) == 0;
}

Truth evaluate_test(std::span<const std::string> words) {
    constexpr std::size_t most_words = 40;
    if (words.size() > most_words) return std::nullopt;
    for (const bool is_or : {true, false}) {
        const auto joint = std::ranges::find_if(words, [&](const std::string& word) {
            return is_or ? word == "||" || word == "-o" : word == "&&" || word == "-a";
        });
        if (joint == words.end()) continue;
        const Truth left = evaluate_test({words.begin(), joint});
        const Truth right = evaluate_test({joint + 1, words.end()});
        return is_or ? either(left, right) : negated(either(negated(left), negated(right)));
    }
    if (words.empty()) return false;
    if (words.size() > 1 && words[0] == "!") return negated(evaluate_test(words.subspan(1)));
    if (words.size() == 1) return words[0] == "-n" ? std::nullopt : negated(is_empty(words[0]));
    if (words.size() == 2 && words[0] == "-z") return is_empty(words[1]);
    if (words.size() == 2 && words[0] == "-n") return negated(is_empty(words[1]));
    return words.size() == 3 ? compare(words[0], words[1], words[2]) : std::nullopt;
}

}  // namespace stepcheck
