#include "lint/shell/variables.h"

#include <functional>
#include <map>

#include "lint/shell/values.h"

namespace stepcheck {

const Variable* Variables::find(const std::string& name) const {
    const auto entry = variables_.find(name);
    return entry != variables_.end() && (entry->second.is_exported || entry->second.shell == shell_) ? &entry->second
                                                                                                     : nullptr;
}

std::optional<std::string> Variables::exported(const std::string& name) const {
    const Variable* const variable = find(name);
    return variable != nullptr && variable->is_exported && !variable->values.empty()
               ? std::optional(variable->values.front())
               : std::nullopt;
}

void Variables::set(const std::string& name, std::vector<std::string> values, int line, bool exports) {
    const Variable* const before = find(name);
    restore(name, Variable{std::move(values), exports || (before != nullptr && before->is_exported), line, shell_});
}

void Variables::restore(const std::string& name, std::optional<Variable> variable) {
    auto old = variables_.extract(name);
    earlier_.emplace_back(name, old ? std::optional(std::move(old.mapped())) : std::nullopt);
    if (variable) variables_.emplace(name, std::move(*variable));
}

Variables::Changes Variables::attempt(const std::function<void()>& work) {
    const std::size_t mark = earlier_.size();
    work();
    Changes changes;
    for (; earlier_.size() > mark; earlier_.pop_back()) {
        auto& [name, before] = earlier_.back();
        auto now = variables_.extract(name);
        changes.try_emplace(name, now ? std::optional(std::move(now.mapped())) : std::nullopt);
        if (before) variables_.emplace(name, std::move(*before));
    }
    return changes;
}

void Variables::in_child(const std::function<void()>& work) {
    ++shell_;
    attempt(work);
    --shell_;
}

void Variables::merge(const std::vector<Changes>& outcomes) {
    std::map<std::string, std::vector<const std::optional<Variable>*>> versions;
    for (const Changes& changes : outcomes) {
        for (const auto& [name, variable] : changes) versions[name].push_back(&variable);
    }
    for (auto& [name, all_versions] : versions) {
        const Variable* const present = find(name);
        const std::optional<Variable> unchanged = present != nullptr ? std::optional(*present) : std::nullopt;
        if (all_versions.size() < outcomes.size()) all_versions.push_back(&unchanged);
        std::optional<Variable> merged = *all_versions.front();
        for (const std::optional<Variable>* const version : all_versions) {
            if (version->has_value() == merged.has_value() && (!merged || (*version)->values == merged->values))
                continue;
            const Variable other = version->value_or(Variable{});
            const Variable own = merged.value_or(other);
            merged = Variable{{gap(name)}, own.is_exported || other.is_exported, own.line, shell_};
        }
        restore(name, std::move(merged));
    }
}

}  // namespace stepcheck
