#include "lint/option_set.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "lint/script_finding.h"
#include "lint/shell/values.h"
#include "slurm/options.h"

namespace stepcheck {
namespace {

/// Such as <project>, or what a template engine fills in.
bool is_placeholder(const std::string& value) {
    return value.find_first_of("<>{}@!%") != std::string::npos || contains(value, "XX");
}

}  // namespace

std::optional<int> OptionSet::count(const std::string& name) const {
    if (!has(name) || has_gap(text(name))) return std::nullopt;
    const std::optional<int> number =
        name == "gres" || name.starts_with("gpus") ? gpus_in_option(name, text(name)) : to_int(text(name));
    return number >= (name == "gres" || name == "core-spec" || name.starts_with("gpus") ? 0 : 1) && number <= 4'000'000
               ? number
               : std::nullopt;
}

int read_options(const Call& words, SlurmCommand command, int line, OptionSet& options,
                 std::vector<ScriptFinding>& findings) {
    const OptionList list = parse_slurm_options(texts_of(words), command);
    for (const BadOption& bad : list.bad) {
        const Word& word = words[bad.word];
        if (has_gap(word.text.substr(0, word.text.find('='))) ||
            is_placeholder(word.text.substr(0, word.text.find('='))))
            continue;
        ScriptFinding& found =
            findings.emplace_back(script_finding(line, Severity::error, "option-invalid", bad.why,
                                                 bad.meant.empty() ? "" : "write " + shorten(bad.meant, 80)));
        const std::size_t name_size = std::min(word.text.find('='), word.text.size());
        const bool is_as_written = word.place && word.place->end - word.place->begin >= name_size &&
                                   (word.text == bad.meant || contains(bad.meant, "=") == contains(word.text, "="));
        if (!bad.meant.empty() && is_as_written)
            found.patch = {
                {{word.place->begin, word.place->begin + name_size}, bad.meant.substr(0, bad.meant.find('='))}};
    }
    for (const GivenOption& option : list.options) {
        const std::optional<Stretch>& first = words[option.first_word].place;
        const std::optional<Stretch>& last = words[option.last_word].place;
        options[option.name] = {option.value, line,
                                first && last ? std::optional(Stretch{first->begin, last->end}) : std::nullopt};
        const std::string why = has_gap(option.value) || contains(option.value, "$") || is_placeholder(option.value)
                                    ? ""
                                    : why_bad_value(option.name, option.value);
        if (!why.empty())
            findings.push_back(
                script_finding(line, Severity::error, "option-invalid",
                               strfmt("--{} has the value '{}', and {}", option.name, shorten(option.value, 40), why)));
    }
    return list.end;
}

}  // namespace stepcheck
