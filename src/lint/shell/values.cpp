#include "lint/shell/values.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

constexpr std::string_view early_mark = "early.";

}  // namespace

std::vector<std::string> gaps_in(std::string_view text) {
    std::vector<std::string> names;
    for (std::size_t at = 0; (at = text.find('\x01', at)) != std::string::npos;) {
        ++at;
        names.emplace_back(text.substr(at, text.find_first_of("\x01\x02", at) - at));
    }
    return names;
}

std::string with_gaps_named(std::string text) {
    for (const std::string& name : sorted_set(gaps_in(text))) {
        const std::vector<EarlyUse> early = early_uses_in(gap(name));
        text = replace_all(std::move(text), gap(name),
                           name.empty() ? "$(...)" : "$" + (early.empty() ? name : early.front().name));
    }
    return text;
}

std::string gap_of(const EarlyUse& use) {
    return gap(strfmt("{}{}.{}.{}", early_mark, use.name, use.line,
                      use.escapable_at ? std::to_string(*use.escapable_at) : ""));
}

std::vector<EarlyUse> early_uses_in(std::string_view text) {
    std::vector<EarlyUse> uses;
    for (const std::string& name : gaps_in(text)) {
        const std::vector<std::string> parts = split(name, '.');
        if (name.starts_with(early_mark) && parts.size() == 4)
            uses.push_back({parts[1], to_int(parts[2]).value_or(1), to_unsigned(parts[3])});
    }
    return uses;
}

}  // namespace stepcheck
