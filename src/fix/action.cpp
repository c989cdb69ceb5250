#include "fix/action.h"

#include "base/format.h"
#include "base/text.h"

namespace stepcheck {
namespace {

std::string prepending(const Action& action) {
    // An empty entry would stand for the working directory.
    const char separator = action.subject.ends_with("_BIND") ? ',' : ':';
    const std::string rest =
        action.subject == "PATH" ? "$PATH" : strfmt("${{{0}:+{1}${0}}}", action.subject, separator);
    if (action.expands) return strfmt("\"{}{}\"", action.value, rest);
    return strfmt("{}{}\"{}\"", shell_word(action.value), action.subject == "PATH" ? ":" : "", rest);
}

/// `more` are the words of the actions that share its line.
std::string shell_line(const Action& action, const std::string& more) {
    const std::string subject = shell_word(action.subject);
    const std::string value = action.expands ? "\"" + action.value + "\"" : shell_word(action.value);
    switch (action.verb) {
        case Verb::set: return strfmt("export {}={}", subject, value);
        case Verb::unset: return "unset " + subject + more;
        case Verb::prepend: return strfmt("export {}={}", subject, prepending(action));
        case Verb::remove:
            return strfmt("export {0}=\"$(printenv {0} | tr : '\\n' | grep -vxF -e {1}{2} | paste -sd: -)\"", subject,
                          value, more);
        case Verb::load: return "module load " + subject;
        case Verb::swap: return strfmt("module swap {} {}", subject, value);
        case Verb::unload: return "module unload " + subject;
        case Verb::batch_option: return "#SBATCH " + action.subject;
        case Verb::remark: return "# " + action.subject;
        default: return action.subject;
    }
}

}  // namespace

std::string shell_text(const Fix& fix) {
    std::vector<std::string> lines;
    for (auto next = fix.begin(); next != fix.end();) {
        const Action& action = *next++;
        if (action.is_edit()) continue;
        std::string more;
        for (; next != fix.end() && next->verb == action.verb; ++next) {
            if (action.verb != Verb::unset && (action.verb != Verb::remove || next->subject != action.subject)) break;
            more += action.verb == Verb::unset ? " " + shell_word(next->subject) : " -e " + shell_word(next->value);
        }
        lines.push_back(shell_line(action, more));
    }
    return replace_all(join(lines, "\n"), "\n# ", "  # ");
}

}  // namespace stepcheck
