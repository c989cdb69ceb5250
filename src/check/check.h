#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

enum class Severity {
    note,     ///< Only unusual.
    warning,  ///< Slow or fragile.
    error,    ///< The job will fail.
};
constexpr auto spellings(Severity) { return std::array{"note", "warning", "error"}; }

/// What a new binding has to provide. The planner turns it into a finding's fix.
struct Rebinding {
    std::optional<int> threads{};  ///< Where it differs from what the ranks have now.
};

using Ids = std::vector<std::string_view>;

/// A finding that is shown under its cause.
struct Consequence {
    std::string id;
    Severity severity = Severity::note;
    std::string summary{};
};

/// "leads to error[gpu-none-visible]: ...".
std::string to_string(const Consequence& consequence);

struct Finding {
    Severity severity = Severity::warning;
    /// One line that holds for every kind of node that has the finding. Details of one node go in the evidence.
    std::string summary{};
    std::vector<std::string> evidence{};
    std::string fix{};  ///< Shell commands to paste, one a line. Advice that is no command goes in the evidence.
    /// From a node's check: positions in NodeClass::ranks, or none for the whole node. Otherwise rank numbers.
    std::vector<int> ranks{};
    std::vector<std::string> hosts{};  ///< A node's check leaves this to the judge.
    std::optional<Rebinding> rebinding{};
    /// Those of Check::explained_by that can have caused this very finding. Without a list, all can.
    std::optional<Ids> possible_causes{};
    std::string id{};  ///< The judge sets these two.
    std::vector<Consequence> consequences{};
};

/// Parts of one check's result that can have different causes. The judge joins those that are left.
using Findings = std::vector<Finding>;

struct Passed {};
struct NotApplicable {};
struct NotChecked {
    Unknown why;
};
using Verdict = std::variant<Passed, Finding, Findings, NotApplicable, NotChecked>;

/// A pure function from data to a verdict. Each id has a page docs/findings/ID.md.
struct Check {
    std::string_view id;
    /// Exactly one of these is set. The first runs once for each kind of node, and must be cheap: there may be 10,000.
    Verdict (*of_node)(const Run& run, const NodeClass& node) = nullptr;
    Verdict (*of_run)(const Run& run) = nullptr;
    /// The findings that can cause this one, which is then shown under them. No chain of these may form a ring.
    Ids explained_by{};
    /// Checks of a binding do not apply to a shell that `doctor` looked at, and only they apply to a plan.
    bool needs_step = false;
};

/// In the order in which a report shows findings that are equally grave.
const std::vector<Check>& all_checks();

}  // namespace stepcheck
