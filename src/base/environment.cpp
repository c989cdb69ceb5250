#include "base/environment.h"

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {

Environment Environment::of_assignments(const std::vector<std::string>& assignments) {
    Variables variables;
    for (const std::string_view assignment : assignments) {
        const std::size_t equals = assignment.find('=');
        if (equals == std::string_view::npos) continue;
        variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    return Environment(std::move(variables));
}

std::optional<std::string> Environment::get(const std::string& name) const { return lookup(variables_, name); }

std::optional<int> Environment::number(const std::string& name) const { return to_int(text(name)); }

std::vector<std::string> Environment::list(const std::string& name) const {
    std::vector<std::string> entries = split(text(name), ':');
    std::erase(entries, "");
    return entries;
}

Environment::Variables Environment::only(std::initializer_list<std::string_view> names) const {
    Variables chosen;
    for (const std::string_view name : names) {
        if (const auto entry = variables_.find(std::string(name)); entry != variables_.end()) chosen.insert(*entry);
    }
    return chosen;
}

std::vector<std::string> Environment::assignments() const {
    return mapped(variables_, [](const auto& entry) { return entry.first + "=" + entry.second; });
}

}  // namespace stepcheck
