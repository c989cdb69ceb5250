#include "base/environment.h"

namespace stepcheck {

Environment Environment::of_assignments(const std::vector<std::string>& assignments) {
    Environment variables;
    for (const std::string_view assignment : assignments) {
        const std::size_t equals = assignment.find('=');
        if (equals == std::string_view::npos) continue;
        variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    return variables;
}

std::optional<std::string> Environment::get(const std::string& name) const { return lookup(*this, name); }

std::optional<int> Environment::number(const std::string& name) const { return to_int(text(name)); }

std::vector<std::string> Environment::list(const std::string& name) const {
    std::vector<std::string> entries = split(text(name), ':');
    std::erase(entries, "");
    return entries;
}

Environment Environment::only(const std::vector<std::string>& names) const {
    return filtered(*this, [&](const auto& entry) { return stepcheck::has(names, entry.first); });
}

std::vector<std::string> Environment::assignments() const {
    return mapped(*this, [](const auto& entry) { return entry.first + "=" + entry.second; });
}

}  // namespace stepcheck
