#include "base/format.h"
#include "base/text.h"
#include "fix/action.h"

namespace stepcheck {
namespace {

/// "a", "a and b", "a, b and c".
std::string listed(std::vector<std::string> items, const char* last_joint) {
    const std::string last = items.back();
    items.pop_back();
    return items.empty() ? last : strfmt("{} {} {}", join(items, ", "), last_joint, last);
}

bool share_a_sentence(const Action& one, const Action& other) {
    const bool is_of_options = one.verb == Verb::add_option || one.verb == Verb::drop_option;
    return one.verb == other.verb && one.value == other.value &&
           (is_of_options || one.verb == Verb::batch_option || one.verb == Verb::unset);
}

std::string sentence(const Action& action, const std::vector<std::string>& subjects) {
    const std::string& subject = action.subject;
    switch (action.verb) {
        case Verb::unset: return "unset " + listed(subjects, "and");
        case Verb::prepend: return strfmt("put {} first in {}", action.value, subject);
        case Verb::remove: return strfmt("take {} out of {}", action.value, subject);
        case Verb::batch_option:  // Of two values for an option, the later counts.
            return "add #SBATCH " + join(subjects, " ") + (contains(subject, "=") ? " at the end of the header" : "");
        case Verb::remark: return subject;
        case Verb::add_option: return strfmt("add {} to the {} line", join(subjects, " "), action.value);
        case Verb::drop_option: return strfmt("remove any {} from the {} line", listed(subjects, "or"), action.value);
        case Verb::wrap:
            return strfmt("before {}, put {}", action.value.empty() ? "the program" : action.value, subject);
        case Verb::unwrap:
            if (subject.empty()) return "remove the wrapper or the line that sets " + action.value;
            return "remove " + subject + (action.value.empty() ? "" : ", or its line that sets " + action.value);
        case Verb::offer: return subject + ". Or leave the program as it is, and:";
        case Verb::replace: return strfmt("use {}, not {}", action.value, subject);
        default: return shell_text({action});
    }
}

}  // namespace

std::vector<std::string> edit_words(const Fix& fix) {
    const auto is_added_again = [&](const Action& drop) {
        return drop.verb == Verb::drop_option && any(fix, [&](const Action& add) {
                   return add.verb == Verb::add_option && add.value == drop.value &&
                          option_name(add.subject) == drop.subject;
               });
    };
    const Fix told = filtered(
        fix, [&](const Action& one) { return !is_added_again(one) && (one.verb != Verb::launch || !has_edits(fix)); });
    std::vector<std::string> lines;
    for (auto next = told.begin(); next != told.end();) {
        const Action& action = *next++;
        std::vector<std::string> subjects{action.subject};
        for (; next != told.end() && share_a_sentence(action, *next); ++next) subjects.push_back(next->subject);
        lines.push_back(sentence(action, subjects));
        if (action.verb != Verb::add_option) continue;
        const auto is_replaced = [&](const std::string& name) {
            return has(fix, Action{Verb::drop_option, name, action.value});
        };
        const std::vector<std::string> replaced = filtered(mapped(subjects, option_name), is_replaced);
        if (!replaced.empty()) lines.back() += ", in place of any other " + listed(replaced, "or");
    }
    return lines;
}

}  // namespace stepcheck
