#pragma once

#include <array>
#include <cctype>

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
    // These change a line that the user has written, and that only the user can see whole.
    add_option,   ///< To the command that `value` names.
    drop_option,  ///< By its name, from that command, if it is there.
    wrap,         ///< Put these words before `value`, which is a command or by default the program.
    unwrap,       ///< Take this wrapper away, or its line that sets the variable `value`.
    replace,      ///< By `value`.
    offer,        ///< Another way, in the program, which makes the rest needless.
};
constexpr auto spellings(Verb) {
    return std::array{"set",         "unset",        "prepend", "remove",  "load",   "swap",
                      "unload",      "batch-option", "launch",  "run",     "remark", "add-option",
                      "drop-option", "wrap",         "unwrap",  "replace", "offer"};
}

struct Action {
    Verb verb = Verb::run;
    std::string subject;
    std::string value{};
    bool expands = false;  ///< `value` is our own text, with variables in it.
    bool is_edit() const { return verb >= Verb::add_option; }
    bool operator==(const Action&) const = default;
};

/// What to do, in order.
using Fix = std::vector<Action>;

/// Lines to paste into a POSIX shell or a job script. Edits have none: a `launch` beside them is their outcome.
std::string shell_text(const Fix& fix);
/// The smallest change, in words, with a line for each step. Where there are edits, they stand for the `launch`.
std::vector<std::string> edit_words(const Fix& fix);

inline bool has_edits(const Fix& fix) {
    return any(fix, [](const Action& action) { return action.is_edit(); });
}

inline Fix unsetting(const std::vector<std::string>& variables) {
    return mapped(variables, [](const std::string& name) { return Action{Verb::unset, name}; });
}

/// "-c" of "-c7", and "--gpu-bind" of "--gpu-bind=none".
inline std::string option_name(const std::string& option) {
    const bool is_short =
        option.size() > 2 && option[1] != '-' && std::islower(static_cast<unsigned char>(option[2])) == 0;
    return option.substr(0, is_short ? 2 : option.find_first_of("= "));
}

}  // namespace stepcheck
