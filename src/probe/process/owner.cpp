#include "probe/process/owner.h"

#include <pwd.h>
#include <unistd.h>

#include "os/files.h"

namespace stepcheck {
namespace {

std::string without_final_slashes(const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

std::vector<std::string> names_in_variables(const Environment& environment) {
    std::vector<std::string> names;
    for (const auto& [variable, name] : environment.only({"USER", "LOGNAME", "SLURM_JOB_USER"})) {
        if (!name.empty()) names.push_back(name);
    }
    return names;
}

}  // namespace

Owner owner_by_variables(const Environment& environment) {
    return {names_in_variables(environment), without_final_slashes(environment.text("HOME")), ""};
}

Owner read_owner(const Environment& environment) {
    Owner owner = owner_by_variables(environment);
    const bool has_gaps = owner.home.empty() || names_in_variables(environment).empty();
    if (const passwd* const entry = has_gaps ? ::getpwuid(::getuid()) : nullptr) {
        owner.names.emplace_back(entry->pw_name);
        if (owner.home.empty()) owner.home = without_final_slashes(entry->pw_dir);
    }
    owner.real_home = without_final_slashes(real_path(owner.home).value_or(""));
    return owner;
}

}  // namespace stepcheck
