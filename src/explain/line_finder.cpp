#include "explain/line_finder.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "explain/log_line.h"

namespace stepcheck {
namespace {

// How far a line is followed to each side of a message.
constexpr std::size_t reach = 2048;

std::string_view line_around(std::string_view text, std::size_t position) {
    const char* const inside = text.data() + position;
    const char* start = inside - std::min(position, reach);
    const char* end = inside + std::min(text.size() - position, reach);
    for (const char separator : {'\n', '\r'}) {
        if (const void* before = ::memrchr(start, separator, inside - start))
            start = static_cast<const char*>(before) + 1;
        if (const void* after = std::memchr(inside, separator, end - inside)) end = static_cast<const char*>(after);
    }
    return {start, end};
}

}  // namespace

LineFinder::LineFinder(const std::vector<Signature>& signatures)
    : signatures_(signatures),
      rules_(rules_by_precedence(signatures)),
      index_(mapped(rules_, [](const Rule& rule) { return rule.pattern->anchor(); })) {}

std::vector<LineFinder::Rule> LineFinder::rules_by_precedence(const std::vector<Signature>& signatures) {
    std::vector<Rule> rules;
    for (std::size_t i = 0; i < signatures.size(); ++i) {
        for (const Pattern& pattern : signatures[i].patterns) rules.push_back({i, &pattern});
    }
    const auto precedence = [&](const Rule& rule) {
        return std::tuple(!signatures[rule.signature].is_consequence, rule.pattern->length());
    };
    std::ranges::stable_sort(rules, std::greater{}, precedence);
    return rules;
}

std::optional<KnownLine> LineFinder::recognise(std::string_view line, std::vector<std::size_t>& candidates) const {
    std::ranges::sort(candidates);
    for (const std::size_t candidate : candidates) {
        const Rule& rule = rules_[candidate];
        const std::optional<std::string_view> kept = rule.pattern->match(line);
        if (!kept) continue;
        const auto is_in_line = [&](const std::string& text) { return contains(line, text); };
        if (any(signatures_[rule.signature].unless, is_in_line)) continue;
        if (is_quotation(line)) break;
        return KnownLine{line, rule.signature, *kept};
    }
    return std::nullopt;
}

void LineFinder::search(std::string_view text, const std::function<void(const KnownLine&)>& found) const {
    std::string_view line;
    std::size_t next_line = 0;
    std::vector<std::size_t> candidates;
    const auto finish_line = [&] {
        if (const std::optional<KnownLine> known = recognise(line, candidates)) found(*known);
        candidates.clear();
    };
    index_.search(text, [&](std::size_t rule, std::size_t position) {
        // Taking the line anew well before its reach ends keeps a message from being cut off with it.
        if (position >= next_line) {
            finish_line();
            line = line_around(text, position);
            next_line = std::min<std::size_t>(line.data() + line.size() - text.data(), position + reach / 2);
        }
        if (!has(candidates, rule)) candidates.push_back(rule);
    });
    finish_line();
}

}  // namespace stepcheck
