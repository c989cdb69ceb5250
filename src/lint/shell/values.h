#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {

// What is not known of a value stands in it as a gap: two control bytes around the name of its source.

inline std::string gap(std::string_view name) { return strfmt("\x01{}\x02", name); }
inline bool has_gap(std::string_view text) { return contains(text, "\x01"); }

/// The names of the gaps.
std::vector<std::string> gaps_in(std::string_view text);

/// For a message: each gap is a variable again.
std::string with_gaps_named(std::string text);

/// One gap for the whole of a value that was worked out from `source`. It keeps the name of that one's first.
inline std::string gap_from(std::string_view source) { return gap(has_gap(source) ? gaps_in(source).front() : ""); }

/// The path of the script that runs, which in a job is Slurm's copy. The same once a directory has been taken from it.
inline const std::string spooled_script = "BASH_SOURCE";
inline const std::string spooled_directory = "BASH_SOURCE_DIRECTORY";

/// A variable that differs from task to task, where the job script has expanded it once for all.
struct EarlyUse {
    std::string name;
    int line = 0;
    std::optional<std::size_t>
        escapable_at{};  ///< The place of its dollar sign, if it is in a here-document or in quotes.
};

std::string gap_of(const EarlyUse& use);
std::vector<EarlyUse> early_uses_in(std::string_view text);

/// A part of the job script, in bytes.
struct Stretch {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool operator==(const Stretch&) const = default;
};

struct Word {
    std::string text;
    std::optional<Stretch> place{};  ///< What gave this word and no other.
};

using Call = std::vector<Word>;

inline std::vector<std::string> texts_of(const Call& words) {
    return mapped(words, [](const Word& word) { return word.text; });
}

}  // namespace stepcheck
