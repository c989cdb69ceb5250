#include "cli/command.h"

#include <unistd.h>

#include <charconv>

#include "base/error.h"
#include "base/format.h"
#include "os/deadline.h"
#include "os/files.h"

namespace stepcheck {

// Each is defined by the file of its name in commands/.
Command diff_command();
Command doctor_command();
Command exec_command();
Command explain_command();
Command lint_command();
Command map_command();
Command mpi_command();
Command plan_command();
Command report_command();
Command train_command();
Command watch_command();

const std::vector<Command>& all_commands() {
    static const std::vector<Command> commands{diff_command(),   doctor_command(), exec_command(), explain_command(),
                                               lint_command(),   map_command(),    mpi_command(),  plan_command(),
                                               report_command(), train_command(),  watch_command()};
    return commands;
}

std::vector<std::string> Invocation::texts(const std::string& option) const {
    return has(option) ? options.at(option) : std::vector<std::string>{};
}

std::optional<std::string> Invocation::text(const std::string& option) const {
    const std::vector<std::string> values = texts(option);
    if (values.empty()) return std::nullopt;
    return values.back();
}

std::optional<int> Invocation::count(const std::string& option, int most) const {
    const std::optional<std::string> value = text(option);
    if (!value) return std::nullopt;
    const std::optional<int> number = to_int(*value);
    if (!number || *number < 1 || *number > most) {
        throw UsageError(strfmt("--{} takes a whole number from 1 to {}, not '{}'", option, most, shorten(*value, 40)));
    }
    return number;
}

std::optional<Seconds> Invocation::seconds(const std::string& option) const {
    const std::optional<std::string> value = text(option);
    if (!value) return std::nullopt;
    double number = 0;
    const char* const end = value->data() + value->size();
    if (std::from_chars(value->data(), end, number).ptr != end || !(number > 0 && number <= 1e6))
        throw UsageError(strfmt("--{} takes a positive number of seconds, not '{}'", option, shorten(*value, 40)));
    return Seconds{number};
}

void Invocation::warn(const std::string& text) const {
    // One line in one write, since the ranks of a step share this stream.
    write_all(STDERR_FILENO, "stepcheck: " + printable(text) + "\n");
}

}  // namespace stepcheck
