#include "cli/command.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace stepcheck {

// The build lists the files of commands/ in command_files.inc.
#define STEPCHECK_FILE(name) Command name##_command();
#include "command_files.inc"
#undef STEPCHECK_FILE

const std::vector<Command>& all_commands() {
    static const std::vector<Command> commands{
#define STEPCHECK_FILE(name) name##_command(),
#include "command_files.inc"
#undef STEPCHECK_FILE
    };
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

void Invocation::warn(const std::string& text) const {
    // One line in one write, since the ranks of a step share this stream.
    write_all(STDERR_FILENO, "stepcheck: " + printable(text) + "\n");
}

}  // namespace stepcheck
