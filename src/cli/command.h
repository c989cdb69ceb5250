#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.h"
#include "base/environment.h"
#include "os/deadline.h"

namespace stepcheck {

/// What the user typed, and the state of the process when it started.
struct Invocation {
    Environment environment;
    CpuSet cpus;
    std::string program_name;                                 ///< Without its directory.
    std::map<std::string, std::vector<std::string>> options;  ///< Those given, by name without the dashes.
    std::vector<std::string> arguments;
    std::vector<std::string> passed_on;  ///< What follows "--".

    bool has(const std::string& option) const { return options.contains(option); }
    /// The last value given.
    std::optional<std::string> text(const std::string& option) const;
    std::vector<std::string> texts(const std::string& option) const;
    /// Throws UsageError unless the value is a whole number from 1 to `most`.
    std::optional<int> count(const std::string& option, int most) const;
    /// Throws UsageError unless the value is a positive number.
    std::optional<Seconds> seconds(const std::string& option) const;
    /// Says something on standard error that stops nothing.
    void warn(const std::string& text) const;
};

struct Option {
    std::string name;   ///< Without the dashes.
    std::string value;  ///< What its value is called, such as "FILE". Empty for a switch.
    std::string help;
    std::vector<std::string> choices{};
};

/// A subcommand as plain data, from which the parser, the help, the man pages and the completions are made.
struct Command {
    std::string name;
    std::string summary;
    std::vector<Option> options{};
    std::string arguments{};  ///< What they are called, such as "FILE...". Empty if it takes none.
    std::string passes_on{};  ///< The same for what follows "--".
    std::vector<std::string> examples{};
    int (*run)(const Invocation& invocation) = nullptr;  ///< Returns the exit status, or throws InputError.
};

const std::vector<Command>& all_commands();

}  // namespace stepcheck
