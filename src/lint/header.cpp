#include "lint/header.h"

#include <array>
#include <utility>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "slurm/options.h"

namespace stepcheck {
namespace {

constexpr std::string_view directive_mark = "#SBATCH";

/// As sbatch splits a line: at spaces, with quotes and backslashes, up to a comment. It expands nothing.
Call directive_words(std::string_view line, std::size_t offset) {
    Call words;
    char quote = 0;
    bool is_in_word = false;
    for (std::size_t at = directive_mark.size(); at < line.size() && (quote != 0 || line[at] != '#'); ++at) {
        const char c = line[at];
        if (quote == 0 && (c == ' ' || c == '\t')) {
            is_in_word = false;
            continue;
        }
        if (!std::exchange(is_in_word, true)) words.push_back({"", Stretch{offset + at, 0}});
        if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else {
            words.back().text += c == '\\' && at + 1 < line.size() ? line[++at] : c;
        }
        words.back().place = Stretch{words.back().place.value_or(Stretch{}).begin, offset + at + 1};
    }
    return words;
}

void check_variables(const OptionSet& options, std::vector<ScriptFinding>& findings) {
    for (const auto& [name, option] : options) {
        if (!contains(option.value, "$") || name == "wrap" || name == "comment") continue;
        const bool is_free_text =
            has(std::array{"output", "error", "job-name", "mail-user", "export", "input", "chdir"}, name);
        findings.push_back(script_finding(
            option.line, is_free_text ? Severity::warning : Severity::error, "directive-has-variable",
            strfmt("sbatch expands no variables, so --{} gets the text '{}'", name, shorten(option.value, 60)),
            name == "output" || name == "error"
                ? "write the path out; sbatch fills in %j for the job, %x for its name and %u for the user"
                : strfmt("write the value out, or give it where you submit: sbatch --{}={} ...", name,
                         shorten(option.value, 60))));
    }
}

void check_conflicts(const OptionSet& options, std::vector<ScriptFinding>& findings) {
    static const std::vector<std::pair<std::string, std::string>> rivals{{"mem", "mem-per-cpu"},
                                                                         {"mem", "mem-per-gpu"},
                                                                         {"mem-per-cpu", "mem-per-gpu"},
                                                                         {"cpus-per-task", "cpus-per-gpu"},
                                                                         {"ntasks-per-gpu", "gpus-per-task"},
                                                                         {"ntasks-per-gpu", "ntasks-per-node"},
                                                                         {"exclusive", "oversubscribe"}};
    for (const auto& [one, other] : rivals) {
        if (!options.has(one) || !options.has(other)) continue;
        findings.push_back(
            script_finding(std::max(options.at(one).line, options.at(other).line), Severity::error, "option-invalid",
                           strfmt("sbatch refuses --{} together with --{}", one, other), "remove one of the two"));
    }
}

/// Those in a here-document are another job's, and are no comments to the shell.
void check_late_directives(const ParsedShell& script, std::size_t header_end, int command_line,
                           std::vector<ScriptFinding>& findings) {
    std::vector<Replacement> moves{{{header_end, header_end}, ""}};
    int first_line = 0;
    for (const Syntax& node : script.root.children) {
        const auto begin = static_cast<std::size_t>(node.text.data() - script.text.data());
        if (node.type != "comment" || !node.text.starts_with(directive_mark) || begin <= header_end ||
            script.text[begin - 1] != '\n')
            continue;
        if (first_line == 0) first_line = node.line;
        moves.front().text += std::string(node.text) + "\n";
        moves.push_back({{begin, begin + node.text.size() + 1}, ""});
    }
    if (first_line == 0) return;
    const std::size_t count = moves.size() - 1;
    findings.push_back(
        script_finding(first_line, Severity::warning, "directive-ignored",
                       strfmt("sbatch stops reading at the command in line {}, so it ignores this line{}", command_line,
                              count > 1 ? strfmt(" and {} more", count - 1) : ""),
                       strfmt("move {} above line {}", agree(count, "it", "them"), command_line), std::move(moves)));
}

}  // namespace

OptionSet read_header(const ParsedShell& script, std::vector<ScriptFinding>& findings) {
    OptionSet options;
    const std::string_view text = script.text;
    std::size_t begin = 0;
    int number = 1;
    for (std::size_t end = 0; begin < text.size(); begin = end + 1, ++number) {
        end = std::min(text.find('\n', begin), text.size());
        const std::string_view line = text.substr(begin, end - begin);
        if (!trim(line).empty() && !trim(line).starts_with('#')) break;
        const Call words =
            trim(line).starts_with(directive_mark) ? directive_words(trim(line), begin + line.find('#')) : Call{};
        if (words.empty()) continue;
        if (!line.starts_with('#')) {
            findings.push_back(script_finding(number, Severity::warning, "directive-ignored",
                                              "sbatch ignores this line, because it does not start in the first column",
                                              "remove the spaces before #SBATCH",
                                              {{{begin, begin + line.find('#')}, ""}}));
        } else if (words.front().text == "hetjob" || words.front().text == "packjob") {
            options["hetjob"] = {"", number};
        } else if (const int used = read_options(words, SlurmCommand::sbatch, number, options, findings);
                   used < count_of(words) && !contains(line, "<") && !contains(line, "{") && !contains(line, "$")) {
            findings.push_back(
                script_finding(number, Severity::error, "option-invalid",
                               strfmt("'{}' is no option, and sbatch refuses it", shorten(words[used].text, 40)),
                               "remove it, or put # before a comment"));
        }
    }
    check_variables(options, findings);
    if (!options.has("hetjob")) check_conflicts(options, findings);
    check_late_directives(script, begin, number, findings);
    return options;
}

}  // namespace stepcheck
