#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fix/action.h"
#include "model/snapshot.h"
#include "plan/plan.h"

namespace stepcheck {

enum class Severity {
    note,     ///< Only unusual.
    warning,  ///< Slow or fragile.
    error,    ///< The job will fail.
};
constexpr auto spellings(Severity) { return std::array{"note", "warning", "error"}; }

/// What becomes of a finding that no binding would cure.
enum class Uncured {
    stands,   ///< With the fix that it has.
    excused,  ///< It is only a note.
    dropped,  ///< The check does not apply.
    passes,
};

/// What a binding lacks, which decides how little a fix can change.
enum class Lack {
    cores,     ///< More of them, or a rank's own. It does not matter which.
    nearness,  ///< Other cores. The GPUs may stay.
    other,
};

/// A finding's request for a new binding. The judge finds one remedy for all such findings of a node.
struct Rebinding {
    Lack lack = Lack::other;
    std::optional<int> threads{};                    ///< Where a rank needs more than it has now.
    std::optional<int> gpus{};                       ///< Where the job should ask for fewer on each node.
    std::function<bool(const Plan&)> is_cured_by{};  ///< By default, by any plan.
    Uncured uncured = Uncured::stands;
    std::string excuse{};
    std::string other_way{};  ///< What the program could do instead.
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
    Fix actions{};  ///< Advice that is no action goes in the evidence.
    /// From a node's check: positions in NodeClass::ranks, or none for the whole node. Otherwise rank numbers.
    std::vector<int> ranks{};
    std::vector<std::string> hosts{};       ///< A node's check leaves this to the judge.
    std::vector<const Host*> only_hosts{};  ///< From a node's check, where it does not hold on all of that kind.
    std::optional<Rebinding> rebinding{};
    /// Those of Check::explained_by that can have caused this very finding. Without a list, all can.
    std::optional<Ids> possible_causes{};
    std::vector<std::string> libraries{};  ///< The missing ones that it is about, for choosing the cause of a message.
    bool is_contagious = false;            ///< A fault on any node of the step shows like this on all.
    bool is_of_binding = false;            ///< The judge sets this and the rest. It had a `rebinding`.
    std::string fix{};                     ///< `actions` for a shell.
    std::vector<std::string> edit{};       ///< `actions` in words.
    std::string id{};
    std::vector<Consequence> consequences{};

    bool is_told_in_words() const {
        return has_edits(actions) ||
               (!actions.empty() && all(actions, [](const Action& one) { return one.verb == Verb::remark; }));
    }
    bool relaunches() const { return find_by(actions, &Action::verb, Verb::launch) != nullptr; }
};

/// Parts of one check's result that can have different causes. The judge joins those that are left. None is a pass.
using Findings = std::vector<Finding>;

struct Passed {};
struct NotApplicable {};
using NotChecked = Unknown;
using Verdict = std::variant<Passed, Finding, Findings, NotApplicable, NotChecked>;

inline Verdict passed_unless(const std::optional<Unknown>& gap) { return gap ? Verdict{*gap} : Passed{}; }

/// What a check needs of a node.
enum class Need {
    // Without one of these, it does not apply.
    binding,   ///< The ranks of a step or a plan.
    probing,   ///< A real host, which a plan lacks.
    shell,     ///< What `doctor` looks at.
    watching,  ///< The program itself.
    building,  ///< A shell in which programs are built: not the compute side of `doctor --compute`.
    running,   ///< A host on which they run: not the login side, unless it is alone.
    launcher,
    srun,
    several_ranks,
    a_gpu,
    several_gpus,
    program,
    // Without one of these, it is not checked.
    all_ranks,
    topology,
    seen_gpus,
    teams,
    linkage,
    variables,  ///< From here on they are sections of Software, which do not apply to a plan.
    kernel,
    rocm,
    modules,
    locales,
    frameworks,
    mpi,
    toolchain,
    module_files,
    scheduler,
};

/// A pure function from data to a verdict. Each id has a page docs/findings/ID.md.
struct Check {
    std::string_view id;
    /// Runs once for each class of nodes that has what it needs, and must be cheap: there may be 10,000.
    Verdict (*of_node)(const Run& run, const NodeClass& node) = nullptr;
    std::vector<Need> needs{};
    /// The findings that can cause this one, which is then shown under them. No chain of these may form a ring.
    Ids explained_by{};
    /// Runs once, for what only a comparison of nodes shows, unless its needs say that it does not apply.
    Verdict (*of_run)(const Run& run) = nullptr;
};

/// In the order in which a report shows findings that are equally grave.
const std::vector<Check>& all_checks();

/// Why a text is no check's id, with the nearest that is. Nothing if it is one.
std::optional<std::string> why_no_id(const std::string& text);

}  // namespace stepcheck
