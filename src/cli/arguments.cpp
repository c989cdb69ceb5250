#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/error.h"
#include "base/format.h"
#include "os/files.h"
#include "probe/worker_process.h"

namespace stepcheck {
namespace {

/// The release, and which workers this installation has.
std::string version_text() {
    std::string text = "stepcheck " STEPCHECK_VERSION "\n";
    for (const char* const worker : {"gpu", "smi", "nvml", "openmp", "mpi-openmpi", "mpi-mpich"}) {
        text += strfmt("  {:<12} {}\n", worker, path_exists(worker_path(worker)) ? "built" : "not built");
    }
    return text;
}

const Command& command_named(const std::string& name) {
    for (const Command& command : all_commands()) {
        if (command.name == name) return command;
    }
    if (contains(name, "/")) {
        const std::string program = shell_word(shorten(name, 60));
        throw UsageError(
            strfmt("stepcheck takes the place of the program\nto check its libraries: stepcheck --app {0}\n"
                   "to run it with a binding: stepcheck exec -- {0}",
                   program));
    }
    const auto names = mapped(all_commands(), [](const Command& command) { return command.name; });
    throw UsageError(strfmt("unknown command '{}'; did you mean '{}'?", shorten(name, 60), nearest_word(name, names)));
}

std::string help_footer(const Command& command, bool lists_commands) {
    std::string footer;
    if (lists_commands) {
        footer += "Commands (map is the default; each has its own --help):\n";
        for (const Command& other : all_commands()) footer += strfmt("  {:<10}{}\n", other.name, other.summary);
        footer += "\n";
    }
    return footer + "Examples:\n  " + join(command.examples, "\n  ");
}

void declare_options(CLI::App& parser, const Command& command) {
    for (const Option& option : command.options) {
        const std::string flag = "--" + option.name;
        if (option.value.empty()) {
            parser.add_flag(flag)->description(option.help)->disable_flag_override();
            continue;
        }
        const std::string help = option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", "));
        CLI::Option* const declared = parser.add_option(flag)->description(help)->type_name(option.value)->take_all();
        if (option.value.starts_with('[')) declared->expected(0, 1);  // The value may be left out.
    }
}

void collect_options(const CLI::App& parser, const Command& command, Invocation& invocation) {
    for (const Option& option : command.options) {
        const std::vector<std::string>& values = parser.get_option("--" + option.name)->results();
        if (values.empty()) continue;
        invocation.options[option.name] = values;
        for (const std::string& value : values) {
            if (option.choices.empty() || has(option.choices, value)) continue;
            throw UsageError(
                strfmt("--{} takes one of {}, not '{}'", option.name, join(option.choices, ", "), shorten(value, 60)));
        }
    }
}

/// What follows "--" is someone else's command line, which the parser must not touch.
void take_passed_on(std::vector<std::string>& words, Invocation& invocation) {
    const auto dashes = std::find(words.begin(), words.end(), "--");
    if (dashes == words.end()) return;
    invocation.passed_on.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
}

}  // namespace

const Command* parse_arguments(std::vector<std::string> words, Invocation& invocation, std::string& reply) {
    if (!words.empty() && words.front() == "help") {
        words.erase(words.begin());
        words.resize(std::min<std::size_t>(words.size(), 1));
        words.emplace_back("--help");
    }
    const bool named = !words.empty() && !words.front().starts_with('-');
    const std::string wanted = named ? words.front() : "map";
    const Command& command = command_named(wanted);
    if (named) words.erase(words.begin());
    if (!command.passes_on.empty()) take_passed_on(words, invocation);
    if (words.empty()) return &command;

    const std::string name = named ? "stepcheck " + command.name : "stepcheck";
    CLI::App parser(command.summary, name);
    parser.get_formatter()->column_width(26);
    if (!named) parser.set_version_flag("--version", version_text, "Print the version and the workers that were built");
    declare_options(parser, command);
    if (!command.arguments.empty()) parser.add_option("arguments", invocation.arguments)->type_name(command.arguments);
    try {
        std::reverse(words.begin(), words.end());  // As CLI11 wants them.
        parser.parse(words);
    } catch (const CLI::CallForHelp&) {
        const std::string help = parser.help();
        const std::string usage =
            strfmt("Usage: {} [OPTIONS]{}{}", name, command.arguments.empty() ? "" : " " + command.arguments,
                   command.passes_on.empty() ? "" : " -- " + command.passes_on);
        // Not as CLI11's footer, which from 2.5 is wrapped like prose.
        reply = strfmt("{}\n\n{}\n\n{}\n\n{}\n", command.summary, usage,
                       trim(help.substr(to_lower(help).find("options:"))), help_footer(command, !named));
        return nullptr;
    } catch (const CLI::CallForVersion& version) {
        reply = version.what();
        return nullptr;
    } catch (const CLI::ParseError& error) {
        if (!command.passes_on.empty() && invocation.passed_on.empty() && command.arguments.empty() &&
            dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {
            throw UsageError(strfmt("{} does not take '{}'; {} goes after '--'", name,
                                    shorten(parser.remaining().front(), 60), command.passes_on));
        }
        throw UsageError(strfmt("{} (see '{} --help')", shorten(error.what(), 200), name));
    }
    collect_options(parser, command, invocation);
    return &command;
}

}  // namespace stepcheck
