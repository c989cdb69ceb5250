#include "report/changes.h"

#include <set>

namespace stepcheck {
namespace {

/// Under `doctor --compute` the side that matters is the one on which the job runs.
const NodeClass& compared_node(const Run& run) {
    return run.classes[run.classes.data() == run.login() && run.classes.size() > 1 ? 1 : 0];
}

std::string entries_only_in(const std::string& list, const std::string& other) {
    const std::vector<std::string> others = split(other, ':');
    const std::set<std::string> known(others.begin(), others.end());
    return join(filtered(split(list, ':'), [&](const std::string& entry) { return !known.contains(entry); }), ":");
}

Change change_of(const PropertyPair& pair) {
    Change change{pair.section, pair.name, pair.left, pair.right};
    const bool is_list = pair.section == Section::variable && is_list_variable(pair.name);
    if (!is_list || (!contains(pair.left, ":") && !contains(pair.right, ":"))) return change;
    const std::string gone = entries_only_in(pair.left, pair.right);
    const std::string added = entries_only_in(pair.right, pair.left);
    if (gone.empty() && added.empty()) return {pair.section, pair.name + " (order)", pair.left, pair.right};
    return {pair.section, pair.name + " (entries)", gone, added};
}

}  // namespace

std::vector<Change> changes_between(const Run& before, const Run& after) {
    const Software& old = compared_node(before).software;
    const Software& now = compared_node(after).software;
    const bool both_are_steps = !before.is_shell() && !after.is_shell();
    const auto properties_of = [&](const Run& run) {
        std::vector<Property> properties = software_properties(compared_node(run));
        if (both_are_steps) append(properties, step_properties(run, compared_node(run)));
        return properties;
    };
    const auto is_seen_by_both = [&](Section section) {
        if (section == Section::tool) return old.toolchain && now.toolchain;
        return (section != Section::library && section != Section::gpu_code) || (old.app && now.app);
    };
    std::vector<Change> changes;
    for (const PropertyPair& pair : pair_properties(properties_of(before), properties_of(after))) {
        if (pair.differs() && is_seen_by_both(pair.section)) changes.push_back(change_of(pair));
    }
    return changes;
}

}  // namespace stepcheck
