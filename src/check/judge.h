#pragma once

#include <string>
#include <vector>

#include "check/check.h"

namespace stepcheck {

struct Skipped {
    std::string id;
    std::string reason;
};

struct Assessment {
    std::vector<Finding> findings;  ///< One for each id, gravest first, with sorted ranks and hosts.
    std::vector<std::string> passed;
    std::vector<Skipped> not_checked;
    std::vector<std::string> ignored;  ///< Findings that the site or the user has muted.

    int count(Severity severity) const;
    /// The finding with this id, or null.
    const Finding* find(std::string_view id) const { return find_by(findings, &Finding::id, id); }
    /// 1 with an error, or under `strict` with a warning. Otherwise 0.
    int exit_status(bool strict) const;
};

/// Runs every check. Findings with an id in `ignore`, or that the site mutes, are left out.
Assessment judge(const Run& run, const std::vector<std::string>& ignore = {});

}  // namespace stepcheck
