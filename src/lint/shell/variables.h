#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace stepcheck {

struct Variable {
    std::vector<std::string> values{};  ///< Several in an array, and none once it is unset.
    bool is_exported = false;
    int line = 0;   ///< Where the script gave it its value.
    int shell = 0;  ///< How many shells deep that was.
};

/// A shell's variables, with a record of their changes, so that a branch or a child can be tried and taken back.
class Variables {
public:
    using Changes = std::map<std::string, std::optional<Variable>>;

    /// Null where the script has not touched it, or has not exported it to this shell.
    const Variable* find(const std::string& name) const;
    /// The value that a program would get. Nothing where the script passes none.
    std::optional<std::string> exported(const std::string& name) const;

    void set(const std::string& name, std::vector<std::string> values, int line, bool exports = false);
    void restore(const std::string& name, std::optional<Variable> variable);

    /// Runs `work`, takes back what it has changed, and returns that.
    Changes attempt(const std::function<void()>& work);
    /// The same in a new shell, which has only what is exported.
    void in_child(const std::function<void()>& work);
    /// After attempts of which any one may have happened, a variable is known only where they agree.
    void merge(const std::vector<Changes>& outcomes);

private:
    std::unordered_map<std::string, Variable> variables_;
    std::vector<std::pair<std::string, std::optional<Variable>>> earlier_;
    int shell_ = 0;
};

}  // namespace stepcheck
