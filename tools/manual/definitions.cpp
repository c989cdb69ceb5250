// What the man pages and completions need to know, read from the program's own definitions.

#include "base/embedded.h"
#include "base/lists.h"
#include "base/text.h"
#include "manual/manual.h"

namespace stepcheck {
namespace {

std::vector<std::string> page_ids(bool with_topics) {
    std::vector<std::string> ids;
    for (const Page& page : built_in_pages()) {
        if (with_topics || page.kind != Page::Kind::topic) ids.push_back(page.id);
    }
    return ids;
}

std::vector<std::string> site_names() {
    return mapped(embedded_files("data/sites/"),
                  [](const EmbeddedFile& file) { return replace_all(base_name(file.path), ".toml", ""); });
}

/// In a usage such as "[list | show N]", the words in lower case stand for themselves.
std::vector<std::string> literal_words(const std::string& usage) {
    std::vector<std::string> words = split(replace_all(replace_all(usage, "[", ""), "]", ""), ' ');
    std::erase_if(words, [](const std::string& word) { return word.empty() || word[0] < 'a' || word[0] > 'z'; });
    return words;
}

}  // namespace

Candidates value_candidates(const Option& option) {
    if (option.name == "site") return {site_names(), true};
    if (option.value == "ID") return {page_ids(false)};
    return {option.choices, contains(option.value, "FILE") || option.value == "PROGRAM"};
}

Candidates argument_candidates(const Command& command) {
    if (command.arguments == "[ID]") return {page_ids(true)};
    return {literal_words(command.arguments), contains(command.arguments, "FILE")};
}

std::vector<Option> options_of(const Command& command) {
    std::vector<Option> options = command.options;
    options.push_back({"help", "", "Print the options and some examples"});
    return options;
}

Command default_command() {
    Command command = *std::ranges::find(all_commands(), "map", &Command::name);
    command.options.push_back({"version", "", "Print the version and the workers that were built"});
    return command;
}

std::vector<std::string> command_names() {
    return mapped(all_commands(), [](const Command& command) { return command.name; });
}

const std::vector<Page>& built_in_pages() {
    static const std::vector<Page> pages = all_pages(known_signatures(Environment{}));
    return pages;
}

}  // namespace stepcheck
