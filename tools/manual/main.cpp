// Run by the build: writes the man pages and completions under SHARE, and the pages for pandoc into MARKDOWN.

#include <cstdio>
#include <filesystem>

#include "base/format.h"
#include "manual/manual.h"
#include "os/files.h"

namespace stepcheck {
namespace {

void write_output(const std::string& path, const std::string& content) {
    std::filesystem::create_directories(directory_name(path));
    replace_file(path, content);
}

void write_share(const std::string& share) {
    write_output(share + "/man/man1/stepcheck.1", main_man_page());
    for (const Command& command : all_commands()) {
        write_output(strfmt("{}/man/man1/stepcheck-{}.1", share, command.name), command_man_page(command));
    }
    write_output(share + "/bash-completion/completions/stepcheck", bash_completion());
    write_output(share + "/zsh/vendor-completions/_stepcheck", zsh_completion());
    write_output(share + "/fish/vendor_completions.d/stepcheck.fish", fish_completion());
}

void write_markdown(const std::string& directory) {
    const auto collect = [&](Page::Kind kind, const std::string& name, const std::string& summary) {
        write_output(strfmt("{}/{}.md", directory, name), collected_pages(kind, name + " - " + summary));
    };
    collect(Page::Kind::topic, "stepcheck-topics", "the ideas behind stepcheck's reports");
    collect(Page::Kind::finding, "stepcheck-findings", "what stepcheck checks, with causes and fixes");
    collect(Page::Kind::message, "stepcheck-messages", "error messages in job logs, with causes and fixes");
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: write_manual SHARE MARKDOWN\n", stderr);
        return 2;
    }
    try {
        stepcheck::write_share(argv[1]);
        stepcheck::write_markdown(argv[2]);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "write_manual: %s\n", error.what());
        return 1;
    }
}
