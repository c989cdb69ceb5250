// The commands' pages are written as roff, so that a site needs no pandoc for them.

#include <cctype>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "manual/manual.h"

namespace stepcheck {
namespace {

/// Left alone, roff would print hyphens and quotes as characters that a shell does not take.
std::string roff(const std::string& text) {
    return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string item(const std::string& term, const std::string& value, const std::string& text) {
    const std::string italic = value.empty() ? "" : strfmt(" \\fI{}\\fR", roff(value));
    return strfmt(".TP\n\\fB{}\\fR{}\n{}.\n", roff(term), italic, roff(text));
}

std::string page_head(const std::string& name, const std::string& summary) {
    std::string title = name;
    for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
    return strfmt(".TH {} 1 \"\" \"stepcheck " STEPCHECK_VERSION "\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n", title, name,
                  roff(summary));
}

std::string synopsis(const std::string& words, const Command& command) {
    std::string rest = "[OPTIONS]";
    if (!command.arguments.empty()) rest += " " + command.arguments;
    if (!command.passes_on.empty()) rest += " -- " + command.passes_on;
    return strfmt(".SH SYNOPSIS\n\\fB{}\\fR {}\n", words, roff(rest));
}

std::string options_and_examples(const Command& command) {
    std::string text = ".SH OPTIONS\n";
    for (const Option& option : options_of(command)) {
        const std::string choices = option.choices.empty() ? "" : ": " + join(option.choices, ", ");
        text += item("--" + option.name, option.value, option.help + choices);
    }
    return text + strfmt(".SH EXAMPLES\n.nf\n{}\n.fi\n", join(mapped(command.examples, roff), "\n"));
}

std::string status_environment_and_files() {
    return ".SH EXIT STATUS\n" + item("0", "", "No finding is an error") +
           item("1", "", "A finding is an error, or a warning under --strict. One rank carries the status") +
           item("2", "", "Bad usage or bad input") + ".SH ENVIRONMENT\n" +
           item("STEPCHECK_SITE", "", "The site's profile, as for --site") +
           item("STEPCHECK_DATA_PATH", "", "Directories like etc/stepcheck, with colons between; the first wins") +
           item("STEPCHECK_LOGIN_ROCM", "", "The login node's ROCm release, which the modulefile sets") +
           ".SH FILES\n" + item("PREFIX/etc/stepcheck/", "", "A site's own profiles, signatures and tables") +
           item("PREFIX/share/stepcheck/slurm/", "", "Job scripts, a node health check and the exercises") +
           item("PREFIX/share/doc/stepcheck/", "", "The manual");
}

}  // namespace

std::string command_man_page(const Command& command) {
    return page_head("stepcheck-" + command.name, command.summary) + synopsis("stepcheck " + command.name, command) +
           options_and_examples(command) + ".SH SEE ALSO\n.BR stepcheck (1)\n";
}

std::string main_man_page() {
    const Command command = default_command();
    std::string text = page_head("stepcheck", STEPCHECK_DESCRIPTION) + synopsis("stepcheck [COMMAND]", command);
    text +=
        ".SH DESCRIPTION\nStarted in place of the application, with the same launcher options, stepcheck shows where "
        "each rank landed, whether that is right, and what to type instead. The options below are those of\n"
        ".BR map ,\nwhich runs when no command is named.\n.SH COMMANDS\n";
    for (const Command& other : all_commands()) {
        text += item(other.name, "", strfmt("{}; see stepcheck-{}(1)", other.summary, other.name));
    }
    return text + options_and_examples(command) + status_environment_and_files() +
           ".SH SEE ALSO\n.BR stepcheck\\-topics (7),\n.BR stepcheck\\-findings (7),\n.BR stepcheck\\-messages (7),\n"
           ".BR srun (1)\n";
}

std::string collected_pages(Page::Kind kind, const std::string& name_line) {
    std::string text = strfmt("# NAME\n\n{}\n\n", name_line);
    for (const Page& page : built_in_pages()) {
        if (page.kind == kind) text += page.markdown + "\n\n";
    }
    return text + "# SEE ALSO\n\n**stepcheck**(1), **stepcheck-explain**(1)\n";
}

}  // namespace stepcheck
