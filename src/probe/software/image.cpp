#include "probe/software/image.h"

namespace stepcheck {
namespace {

constexpr std::array passing_prefixes{"APPTAINERENV_", "SINGULARITYENV_"};

}  // namespace

std::optional<Image> image_of(const Environment& environment) {
    // Apptainer sets Singularity's variables too.
    const bool is_apptainer = environment.has("APPTAINER_CONTAINER");
    const std::string prefix = is_apptainer ? "APPTAINER" : "SINGULARITY";
    const std::optional<std::string> path = environment.get(prefix + "_CONTAINER");
    if (!path) return std::nullopt;
    // A file that cannot be mounted is unpacked, into another directory for each process.
    const std::string name = environment.get(prefix + "_NAME").value_or(base_name(*path));
    return Image{base_name(*path) == name ? *path : name, to_lower(prefix)};
}

Environment without_host_modules(Environment environment) {
    if (!image_of(environment)) return environment;
    return filtered(std::move(environment), [](const auto& entry) {
        return entry.first != "LOADEDMODULES" && entry.first != "MODULEPATH" && entry.first != "EBU_USER_PREFIX" &&
               !entry.first.starts_with("LMOD_");
    });
}

std::string python_of_image(const Target& target) {
    return image_of(target.variables) ? target.find_file(target.variables.list("PATH"), {"python", "python3"}, true)
                                      : "";
}

void set_for_images(Environment& environment, const std::string& name, const std::optional<std::string>& value) {
    for (const char* const prefix : passing_prefixes) {
        environment.unset(prefix + name);
        if (value) environment.set(prefix + name, *value);
    }
}

bool is_set_for_images(const Environment& environment, const std::string& name) {
    return any(passing_prefixes, [&](const char* prefix) { return environment.has(prefix + name); });
}

}  // namespace stepcheck
