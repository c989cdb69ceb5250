#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stepcheck {

/// A copy of a process's environment. `main` takes one and passes it down, so that a test can supply its own.
class Environment {
public:
    using Variables = std::map<std::string, std::string>;

    Environment() = default;
    explicit Environment(Variables variables) : variables_(std::move(variables)) {}
    static Environment of_assignments(const std::vector<std::string>& assignments);

    std::optional<std::string> get(const std::string& name) const;
    /// The value, or "" where the variable is unset.
    std::string text(const std::string& name) const { return get(name).value_or(""); }
    std::optional<int> number(const std::string& name) const;
    bool has(const std::string& name) const { return variables_.contains(name); }
    /// The non-empty entries of a colon-separated variable such as PATH.
    std::vector<std::string> list(const std::string& name) const;
    /// Those of `names` that are set.
    Variables only(std::initializer_list<std::string_view> names) const;
    const Variables& variables() const { return variables_; }

    void set(const std::string& name, std::string value) { variables_[name] = std::move(value); }
    void unset(const std::string& name) { variables_.erase(name); }

    /// NAME=value for each variable, as exec takes them.
    std::vector<std::string> assignments() const;

private:
    Variables variables_;
};

}  // namespace stepcheck
