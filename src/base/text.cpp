#include "base/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "base/format.h"

namespace stepcheck {
namespace {

template <class Number>
std::optional<Number> whole_number(std::string_view text, int base) {
    Number number{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number, base);
    if (error != std::errc{} || stop != end) return std::nullopt;
    return number;
}

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i <= to.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    if (text.empty()) return pieces;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        pieces.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string text;
    for (const std::string& piece : pieces) {
        if (&piece != pieces.data()) text += separator;
        text += piece;
    }
    return text;
}

std::string join_numbers(const std::vector<int>& numbers) {
    std::string text;
    for (const int number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
    return text;
}

std::string number_ranges(std::vector<int> numbers) {
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    std::string text;
    for (std::size_t first = 0; first < numbers.size();) {
        std::size_t last = first;
        while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
        if (first > 0) text += ',';
        text += std::to_string(numbers[first]);
        if (last > first) text += '-' + std::to_string(numbers[last]);
        first = last + 1;
    }
    return text;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\v\f";
    const std::size_t start = text.find_first_not_of(blanks);
    if (start == std::string_view::npos) return text.substr(0, 0);
    return text.substr(start, text.find_last_not_of(blanks) - start + 1);
}

std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return lower;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    if (from.empty()) return text;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string shorten(std::string_view text, std::size_t limit) {
    return text.size() <= limit ? std::string(text) : std::string(text.substr(0, limit - 3)) + "...";
}

std::optional<int> to_int(std::string_view text) { return whole_number<int>(text, 10); }

std::optional<unsigned long long> to_unsigned(std::string_view text, int base) {
    return whole_number<unsigned long long>(text, base);
}

std::string counted(long long count, std::string_view noun) {
    return strfmt("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string numbered(std::string_view noun, const std::vector<int>& numbers) {
    return strfmt("{}{} {}", noun, agree(numbers.size(), "", "s"), number_ranges(numbers));
}

std::string printable(std::string_view text) {
    std::string safe;
    safe.reserve(text.size());
    for (const char c : text) {
        if (is_printable(c)) {
            safe += c;
        } else {
            safe += strfmt("\\x{:02x}", static_cast<unsigned char>(c));
        }
    }
    return safe;
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+./:,@%=", {&c, 1});
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
    if (std::all_of(text.begin(), text.end(), is_printable)) {
        return "'" + replace_all(std::string(text), "'", "'\\''") + "'";
    }
    // Only $'...' can spell a control character without holding one.
    return "$'" + printable(replace_all(replace_all(std::string(text), "\\", "\\\\"), "'", "\\'")) + "'";
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
    word = word.substr(0, 100);
    const auto best = std::ranges::min_element(
        candidates, {}, [&](const auto& one) { return std::pair(!contains(one, word), edit_distance(word, one)); });
    return best == candidates.end() ? "" : *best;
}

std::vector<std::string> split_at_any(std::string text, std::string_view separators) {
    std::replace_if(
        text.begin(), text.end(), [&](char c) { return separators.find(c) != std::string_view::npos; }, separators[0]);
    std::vector<std::string> pieces = split(text, separators[0]);
    std::erase(pieces, "");
    return pieces;
}

std::string shorten_list(const std::string& list, std::size_t limit, std::size_t count) {
    return list.size() <= limit ? list : strfmt("{},... ({} in all)", list.substr(0, list.rfind(',', limit)), count);
}

}  // namespace stepcheck
