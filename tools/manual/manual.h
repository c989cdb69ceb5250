#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "explain/pages.h"

namespace stepcheck {

/// stepcheck-NAME(1) in roff.
std::string command_man_page(const Command& command);
/// stepcheck(1) in roff, which describes the default command and lists the rest.
std::string main_man_page();
/// All the pages of one kind as one manual page, in Markdown for pandoc.
std::string collected_pages(Page::Kind kind, const std::string& name_line);

std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

/// What a shell should offer for an option's value or a command's arguments.
struct Candidates {
    std::vector<std::string> words;
    bool files = false;
};

Candidates value_candidates(const Option& option);
Candidates argument_candidates(const Command& command);

/// A command's options and --help.
std::vector<Option> options_of(const Command& command);
/// `map` with --version, as it is when no command is named.
Command default_command();
std::vector<std::string> command_names();
/// The pages that are built in, without any that the building machine's environment would add.
const std::vector<Page>& built_in_pages();

}  // namespace stepcheck
