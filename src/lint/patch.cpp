#include "lint/patch.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "lint/lint.h"
#include "lint/script_finding.h"
#include "lint/steps.h"

namespace stepcheck {
namespace {

/// What has become of each line of the original: itself, other lines, or nothing.
using Lines = std::vector<std::string>;

Lines lines_of(const std::string& text) {
    Lines lines;
    for (std::size_t begin = 0; begin < text.size(); begin += lines.back().size())
        lines.push_back(text.substr(begin, std::min(text.find('\n', begin), text.size()) - begin + 1));
    return lines;
}

void replace_in(Lines& lines, const Replacement& replacement) {
    std::size_t begin = 0;
    bool is_inserted = false;
    for (std::string& line : lines) {
        const std::size_t size = line.size();
        const auto within = [&](std::size_t at) { return std::clamp(at, begin, begin + size) - begin; };
        const bool starts_here = !is_inserted && (replacement.place.begin < begin + size || &line == &lines.back());
        line.replace(within(replacement.place.begin), within(replacement.place.end) - within(replacement.place.begin),
                     starts_here ? replacement.text : "");
        is_inserted = is_inserted || starts_here;
        begin += size;
    }
}

/// The findings of one step can share their fix, so each line gets one patch in a round.
std::vector<Replacement> next_replacements(const LintedScript& script) {
    std::vector<Replacement> chosen;
    std::set<int> lines;
    for (const ScriptFinding& found : script.findings) {
        const auto collides = [&](const Replacement& own) {
            return any(chosen, [&](const Replacement& other) {
                return own.place == other.place ||
                       (own.place.begin < other.place.end && other.place.begin < own.place.end);
            });
        };
        if (found.finding.severity != Severity::note && !found.patch.empty() && !any(found.patch, collides) &&
            lines.insert(found.line).second)
            append(chosen, found.patch);
    }
    sort_by(chosen, [](const Replacement& one) { return std::pair(one.place.begin, one.place.end); });
    std::ranges::reverse(chosen);
    return chosen;
}

bool is_error(const ScriptFinding& found) { return found.finding.severity == Severity::error; }

long refusal_count(const LintedScript& script) {
    return std::ranges::count(script.steps, true, &ScriptStep::is_refused);
}

std::string marked(char mark, const std::string& text) {
    std::string lines;
    for (const std::string& line : lines_of(text))
        lines += mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    return lines;
}

std::string hunks(const Lines& before, const Lines& after) {
    constexpr int context = 3;
    const std::vector<int> changed =
        indices_where(numbers_below(count_of(before)), [&](int i) { return before[i] != after[i]; });
    std::string text;
    int shift = 0;
    for (std::size_t first = 0, last = 0; first < changed.size(); first = ++last) {
        while (last + 1 < changed.size() && changed[last + 1] - changed[last] <= 2 * context) ++last;
        const int begin = std::max(changed[first] - context, 0);
        const int end = std::min(changed[last] + context + 1, count_of(before));
        std::string body;
        int count = 0;
        for (int i = begin; i < end; ++i) {
            const std::string added = after[i].substr(0, after[i].size() - std::min(after[i].size(), before[i].size()));
            const bool stays = after[i].ends_with(before[i]) && (added.empty() || added.ends_with('\n'));
            body +=
                stays ? marked('+', added) + marked(' ', before[i]) : marked('-', before[i]) + marked('+', after[i]);
            count += count_of(lines_of(after[i]));
        }
        text += strfmt("@@ -{},{} +{},{} @@\n{}", begin + 1, end - begin, begin + 1 + shift, count, body);
        shift += count - (end - begin);
    }
    return text;
}

}  // namespace

std::string patch_for(const std::string& name, const std::string& text, const LintOptions& options) {
    constexpr int most_rounds = 6;
    LintedScript script = lint_script(text, options);
    Lines lines = lines_of(script.text);
    std::set<std::string> tried;
    for (int round = 0; round < most_rounds; ++round) {
        // An edit that comes again has not helped.
        const auto fresh = [&](const ScriptFinding& found) {
            return found.patch.empty() ||
                   !tried.contains(strfmt("{} {} {}", found.line, found.finding.id, join(found.finding.edit, "")));
        };
        script.findings = filtered(std::move(script.findings), fresh);
        const std::vector<Replacement> replacements = next_replacements(script);
        if (replacements.empty()) break;
        for (const ScriptFinding& found : script.findings) {
            const bool is_applied = !found.patch.empty() &&
                                    find_by(replacements, &Replacement::place, found.patch.front().place) != nullptr;
            if (is_applied)
                tried.insert(strfmt("{} {} {}", found.line, found.finding.id, join(found.finding.edit, "")));
        }
        Lines edited = lines;
        for (const Replacement& replacement : replacements) replace_in(edited, replacement);
        LintedScript next = lint_script(join(edited, ""), options);
        // A step that would have run must still run.
        if (refusal_count(next) > refusal_count(script) && !any(script.findings, is_error)) break;
        lines = std::move(edited);
        script = std::move(next);
    }
    const std::string body = hunks(lines_of(text), lines);
    return body.empty() ? "" : strfmt("--- {0}\n+++ {0}\n{1}", printable(name), body);
}

}  // namespace stepcheck
