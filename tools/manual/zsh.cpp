#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "manual/manual.h"

namespace stepcheck {
namespace {

std::string zsh_action(const Candidates& candidates) {
    const std::string words = join(candidates.words, " ");
    if (words.empty()) return candidates.files ? "_files" : " ";
    return candidates.files ? strfmt("{{compadd {}; _files}}", words) : strfmt("({})", words);
}

/// The star lets an option be given again.
std::string zsh_option(const Option& option) {
    const std::string help = replace_all(replace_all(option.help, "]", "\\]"), ":", "\\:");
    if (option.value.empty()) return strfmt("--{}[{}]", option.name, help);
    return strfmt("*--{}=[{}]:{}:{}", option.name, help, option.value, zsh_action(value_candidates(option)));
}

std::string zsh_case(const std::string& pattern, const Command& command) {
    std::vector<std::string> specifications = mapped(options_of(command), zsh_option);
    if (!command.arguments.empty()) specifications.push_back("*:argument:" + zsh_action(argument_candidates(command)));
    const auto quoted = mapped(specifications, [](const std::string& text) { return shell_word(text); });
    return strfmt("{})\n    _arguments \\\n        {}\n    ;;\n", pattern, join(quoted, " \\\n        "));
}

constexpr std::string_view zsh_entry = R"(
local command=${words[2]} dashes=${words[(i)--]}
if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
elif [[ $command != -* ]]; then
    if ((CURRENT == 2)); then
        _describe command subcommands
        return
    fi
    shift words
    ((CURRENT--))
fi
)";

}  // namespace

std::string zsh_completion() {
    std::string described;
    std::string cases = zsh_case("-*", default_command());
    for (const Command& command : all_commands()) {
        described += strfmt("    {}\n", shell_word(command.name + ":" + command.summary));
        cases += zsh_case(command.name, command);
    }
    return strfmt("#compdef stepcheck\n\nlocal -a subcommands=(\n{}){}\ncase $command in\n{}esac\n", described,
                  zsh_entry, cases);
}

}  // namespace stepcheck
