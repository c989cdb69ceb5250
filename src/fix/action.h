#pragma once

#include "base/lists.h"

namespace stepcheck {

enum class Verb {
    set,  ///< A variable, to `value`.
    unset,
    prepend,  ///< `value` to a variable that is a list.
    remove,   ///< `value` from such a list.
    load,     ///< A module.
    swap,     ///< A module, for `value`.
    unload,
    batch_option,  ///< Give it to sbatch.
    launch,        ///< Start the step with this line.
    run,           ///< Any other command.
    remark,        ///< What remains to be done by hand.
};

struct Action {
    Verb verb = Verb::run;
    std::string subject;
    std::string value{};
    bool expands = false;  ///< `value` is our own text, with variables in it.
    bool operator==(const Action&) const = default;
};

/// What to do, in order.
using Fix = std::vector<Action>;

/// Lines to paste into a POSIX shell or a job script.
std::string shell_text(const Fix& fix);

inline Fix unsetting(const std::vector<std::string>& variables) {
    return mapped(variables, [](const std::string& name) { return Action{Verb::unset, name}; });
}

}  // namespace stepcheck
