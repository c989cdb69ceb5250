#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace stepcheck {

enum class Quoting {
    words,          ///< As in a command: quotes count, and the result is split.
    value,          ///< As in an assignment: quotes count, and it is one word.
    here_document,  ///< Quotes are plain text.
};

/// What an expansion asks of its shell.
struct ExpansionContext {
    /// The values of a variable, or of the arguments under "@". `dollar` is where it is used; null unless a backslash
    /// could defer it.
    std::function<std::vector<std::string>(const std::string& name, const char* dollar)> values_of;
    /// Whether it may have a value that does not come from the script.
    std::function<bool(const std::string& name)> is_from_outside;
    std::function<void(const std::string& name, const std::string& value)> assign;
    /// What a command in $( ) prints.
    std::function<std::string(std::string_view command)> output_of;
};

/// What the shell makes of the text of a word. Patterns and braces stay as they are.
std::vector<std::string> expand_text(std::string_view text, Quoting quoting, const ExpansionContext& context,
                                     int depth = 0);

inline std::string expand_value(std::string_view text, const ExpansionContext& context, int depth = 0) {
    return join(expand_text(text, Quoting::value, context, depth), "");
}

}  // namespace stepcheck
