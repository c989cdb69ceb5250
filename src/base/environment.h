#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {

/// A process's variables, or those of them that a snapshot keeps. `main` takes a copy and passes it down, so that a
/// test can supply its own.
struct Environment : std::map<std::string, std::string> {
    using map::map;
    static Environment of_assignments(const std::vector<std::string>& assignments);

    std::optional<std::string> get(const std::string& name) const;
    /// The value, or "" where the variable is unset.
    std::string text(const std::string& name) const { return get(name).value_or(""); }
    std::optional<int> number(const std::string& name) const;
    bool has(const std::string& name) const { return contains(name); }
    /// The non-empty entries of a colon-separated variable such as PATH.
    std::vector<std::string> list(const std::string& name) const;
    std::vector<std::string> names() const {
        return mapped(*this, [](const auto& entry) { return entry.first; });
    }
    /// Those of `names` that are set.
    Environment only(const std::vector<std::string>& names) const;

    void set(const std::string& name, std::string value) { (*this)[name] = std::move(value); }
    void unset(const std::string& name) { erase(name); }

    /// NAME=value for each variable, as exec takes them.
    std::vector<std::string> assignments() const;
};

/// Whether a variable of that name is a colon-separated list. ROCm's own, such as HIP_PATH, name one directory.
inline bool is_list_variable(const std::string& name) {
    return name == "PATH" || name == "LD_PRELOAD" || name == "PYTHONPATH" || name == "MODULEPATH" ||
           name.ends_with("LIBRARY_PATH");
}

}  // namespace stepcheck
