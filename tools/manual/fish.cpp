#include "base/format.h"
#include "base/text.h"
#include "manual/manual.h"

namespace stepcheck {
namespace {

constexpr std::string_view fish_entry = R"(# fish completion for stepcheck

# Prints the command that is being typed: "default" if there is none, and "passed-on" after "--".
function __stepcheck_command
    set -l words (commandline -opc)
    if contains -- -- $words
        echo passed-on
    else if string match -qv -- '-*' $words[2]
        echo $words[2]
    else
        echo default
    end
end

complete -c stepcheck -f
complete -c stepcheck -n 'test (__stepcheck_command) = passed-on' -F
)";

std::string fish_line(const std::string& name, const std::string& rest) {
    return strfmt("complete -c stepcheck -n 'test (__stepcheck_command) = {}'{}\n", name, rest);
}

std::string fish_offer(const Candidates& candidates) {
    const std::string files = candidates.files ? " -F" : " -f";
    return candidates.words.empty() ? files : files + " -a " + shell_word(join(candidates.words, " "));
}

std::string fish_lines(const std::string& name, const Command& command) {
    std::string text = fish_line(name, fish_offer(argument_candidates(command)));
    for (const Option& option : options_of(command)) {
        const std::string value = option.value.empty() ? "" : " -r" + fish_offer(value_candidates(option));
        text += fish_line(name, strfmt(" -l {} -d {}{}", option.name, shell_word(option.help), value));
    }
    return text;
}

}  // namespace

std::string fish_completion() {
    std::string text = std::string(fish_entry) + fish_lines("default", default_command());
    for (const Command& command : all_commands()) {
        text += strfmt("\ncomplete -c stepcheck -n 'test (count (commandline -opc)) = 1' -a {} -d {}\n", command.name,
                       shell_word(command.summary));
        text += fish_lines(command.name, command);
    }
    return text;
}

}  // namespace stepcheck
