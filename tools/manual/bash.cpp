#include "base/format.h"
#include "base/text.h"
#include "manual/manual.h"

namespace stepcheck {
namespace {

// It needs no helper of the bash-completion package, which many login nodes lack.
constexpr std::string_view bash_entry = R"(
_stepcheck() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command='' words='' files='' i
    # bash makes three words of --format=json.
    if [[ $current == = ]]; then
        current=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        COMPREPLY=()
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
        compopt -o default 2>/dev/null
        return 0
    done
    [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == -* ]] || command=${COMP_WORDS[1]}
    _stepcheck_candidates "$command $previous $current"
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ -z $files ]] || compopt -o default 2>/dev/null
    return 0
}
complete -F _stepcheck stepcheck
)";

std::string bash_case(const std::string& pattern, const Candidates& candidates) {
    return strfmt("    {}) words={}{} ;;\n", pattern, shell_word(join(candidates.words, " ")),
                  candidates.files ? " files=yes" : "");
}

/// The cases match "COMMAND PREVIOUS CURRENT".
std::string bash_cases(const std::string& name, const Command& command, const Candidates& arguments) {
    std::string text;
    Candidates flags;
    for (const Option& option : options_of(command)) {
        flags.words.push_back("--" + option.name);
        if (!option.value.empty())
            text += bash_case(strfmt("'{} --{} '*", name, option.name), value_candidates(option));
    }
    return text + bash_case(strfmt("'{} '*' -'*", name), flags) + bash_case(strfmt("'{} '*", name), arguments);
}

}  // namespace

std::string bash_completion() {
    std::string cases = bash_cases("", default_command(), {command_names()});
    for (const Command& command : all_commands()) {
        cases += bash_cases(command.name, command, argument_candidates(command));
    }
    return strfmt("# bash completion for stepcheck\n\n_stepcheck_candidates() {{\n    case $1 in\n{}    esac\n}}\n{}",
                  cases, bash_entry);
}

}  // namespace stepcheck
