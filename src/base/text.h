#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stepcheck {

/// The pieces between separators, empty ones included. Empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
/// The non-empty pieces of `text` between any of `separators`.
std::vector<std::string> split_at_any(std::string text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// Numbers in the order given, with commas between.
std::string join_numbers(const std::vector<int>& numbers);
/// A set of numbers, sorted and with runs folded: "0-3,7".
std::string number_ranges(std::vector<int> numbers);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// Cuts long text to `limit` characters, the last three of them dots.
std::string shorten(std::string_view text, std::size_t limit);
/// Cuts a long list of `count` things at a comma: "1,3,... (40 in all)".
std::string shorten_list(const std::string& list, std::size_t limit, std::size_t count);

/// The number that the whole of `text` spells, if any.
std::optional<int> to_int(std::string_view text);
std::optional<unsigned long long> to_unsigned(std::string_view text, int base = 10);

/// "1 rank", "2 ranks".
std::string counted(long long count, std::string_view noun);

/// The form of a word that agrees with a count: `agree(n, "is", "are")`.
inline const char* agree(std::size_t count, const char* one, const char* many) { return count == 1 ? one : many; }
/// "rank 3", "ranks 0-7".
std::string numbered(std::string_view noun, const std::vector<int>& numbers);

/// Text that is safe on any terminal in any locale: each byte outside printable ASCII becomes \xNN.
std::string printable(std::string_view text);
/// One word of a shell command that stands for `text`, quoted only where it has to be.
std::string shell_word(std::string_view text);

/// The candidate that takes the fewest edits to reach from `word`, among those that contain it if any do.
/// Empty if there are no candidates.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace stepcheck
