#pragma once

#include <string>
#include <vector>

#include "check/check.h"
#include "lint/shell/values.h"

namespace stepcheck {

/// Puts `text` in the place of a part of the script.
struct Replacement {
    Stretch place;
    std::string text;
};

/// A finding at a line of a script.
struct ScriptFinding {
    int line = 1;
    Finding finding;
    std::vector<Replacement> patch{};  ///< Empty where the edit has to be made by hand.
};

inline ScriptFinding script_finding(int line, Severity severity, const char* id, const std::string& summary,
                                    const std::string& edit = "", std::vector<Replacement> patch = {}) {
    Finding finding{.severity = severity, .summary = with_gaps_named(summary), .id = id};
    if (!edit.empty()) finding.edit = {with_gaps_named(edit)};
    return {line, std::move(finding), std::move(patch)};
}

}  // namespace stepcheck
