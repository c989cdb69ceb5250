#include "report/properties.h"

#include <map>

#include "base/format.h"
#include "derive/gfx.h"
#include "report/text/header.h"

namespace stepcheck {
namespace {

std::string release_value(const RocmRelease& release) { return strfmt("{} ({})", release.version, release.prefix); }

void add_rocm_properties(std::vector<Property>& properties, const Software& software) {
    const std::string unnamed = software.hip_library.empty() ? "none" : software.hip_library;
    properties.push_back({"rocm", "HIP runtime", software.rocm ? release_value(*software.rocm) : unnamed});
    std::vector<std::string> held;
    for (const RocmInstall& install : software.installs) {
        if (!install.opt_path.empty() && install.version())
            held.push_back(release_value({*install.version(), install.opt_path}));
    }
    properties.push_back({"rocm", "ROCm under /opt", held.empty() ? "none" : join(held, ", ")});
    if (software.host_rocm && held.size() > 1)
        properties.push_back({"rocm", "/opt/rocm", release_value(*software.host_rocm)});
    const auto roots = sorted_set(mapped(software.stale_paths, [](const StalePath& stale) { return stale.root; }));
    properties.push_back({"rocm", "missing paths", roots.empty() ? "none" : join(roots, ", ")});
}

void add_app_properties(std::vector<Property>& properties, const App& app) {
    if (app.python) {
        for (const auto& [name, package] : app.python->packages)
            properties.push_back({"library", name, package.version + " in " + package.directory});
    }
    if (!app.linkage) return;
    for (const Library& library : app.linkage->libraries) {
        const std::string name = library.found_by == FoundBy::program ? "program" : library.name;
        properties.push_back({"library", name, library.found() ? library.real_path : "not found"});
    }
    for (const MissingVersion& missing : app.linkage->missing_versions) {
        properties.push_back({"library", missing.version + " of " + missing.library, "not found"});
    }
    for (const DeviceCode& code : app.device_code) {
        const bool is_program = !app.linkage->libraries.empty() && code.file == app.linkage->libraries.front().name;
        properties.push_back({"gpu code", "GPU code of " + (is_program ? "the program" : code.file),
                              code.bundles ? join(targets_in(*code.bundles), ", ") : "unknown"});
    }
}

std::string rank_value(const NodeClass& node, int position) {
    const Rank& rank = node.ranks[position];
    const std::vector<int> gcds = node.gcds_of(position);
    std::string value = strfmt("CPUs {}, {}", rank.cpus, gcds.empty() ? "no GPU" : "GCD " + join_numbers(gcds));
    return rank.team ? value + ", " + counted(rank.team->size, "thread") : value;
}

}  // namespace

std::vector<Property> software_properties(const NodeClass& node) {
    const Software& software = node.software;
    std::vector<Property> properties{{"node", "GPUs", node.hardware.gpus.empty() ? "none" : gpu_summary(node.hardware)},
                                     {"node", "driver", software.driver.value_or("none")}};
    const auto locales =
        mapped(software.bad_locales, [](const BadLocale& bad) { return bad.variable + "=" + bad.value; });
    properties.push_back({"node", "missing locales", locales.empty() ? "none" : join(locales, ", ")});
    if (const auto& limit = software.locked_memory) {
        properties.push_back({"node", "locked memory", limit->soft < 0 ? "unlimited" : strfmt("{} KiB", limit->soft)});
    }
    add_rocm_properties(properties, software);
    for (const RocmTool& tool : software.shell ? software.shell->tools : std::vector<RocmTool>{}) {
        properties.push_back({"tool", tool.name, tool.path.empty() ? "not on PATH" : tool.path});
    }
    for (const Module& module : software.modules) {
        properties.push_back({"module", module.name, module.version.empty() ? "loaded" : module.version});
    }
    for (const auto& [name, value] : software.variables) {
        if (name != "LOADEDMODULES") properties.push_back({"variable", name, value.empty() ? "''" : value});
    }
    if (software.app) add_app_properties(properties, *software.app);
    return properties;
}

std::vector<Property> step_properties(const Run& run, const NodeClass& node) {
    std::vector<Property> properties{
        {"step", "launcher", run.step.launcher == Launcher::none ? "none" : to_string(run.step.launcher)},
        {"step", "ranks", std::to_string(run.step.size)},
        {"step", "nodes", std::to_string(run.snapshot.hosts.size())},
        {"step", "kinds of node", std::to_string(run.classes.size())}};
    if (run.step.slurm) properties.push_back({"step", "Slurm", to_string(*run.step.slurm)});
    if (const auto mpi = first_known(run, [](const Rank& rank) { return rank.mpi.library; })) {
        properties.push_back({"step", "MPI", mpi->description.substr(0, mpi->description.find('\n'))});
    }
    for (const auto& [name, value] : run.step.variables) properties.push_back({"variable", name, value});

    std::map<std::string, std::vector<std::string>> by_rank;
    for (int position = 0; position < count_of(node.ranks); ++position) {
        properties.push_back(
            {"rank", strfmt("local rank {}", node.ranks[position].local_id), rank_value(node, position)});
        for (const auto& [name, value] : node.ranks[position].variables)
            by_rank[name].push_back(value.empty() ? "''" : value);
    }
    for (const auto& [name, values] : by_rank) {
        properties.push_back({"variable", name, sorted_set(values).size() == 1 ? values.front() : join(values, " | ")});
    }
    return properties;
}

std::vector<PropertyPair> pair_properties(const std::vector<Property>& left, const std::vector<Property>& right) {
    std::vector<PropertyPair> pairs;
    std::map<std::pair<std::string, std::string>, std::size_t> positions;
    std::map<std::string, std::size_t> section_order;
    const auto pair_for = [&](const Property& property) -> PropertyPair& {
        section_order.try_emplace(property.section, section_order.size());
        const auto [position, is_new] = positions.try_emplace({property.section, property.name}, pairs.size());
        if (is_new) pairs.push_back({property.section, property.name, "", ""});
        return pairs[position->second];
    };
    for (const Property& property : left) pair_for(property).left = property.value;
    for (const Property& property : right) pair_for(property).right = property.value;
    std::stable_sort(pairs.begin(), pairs.end(), [&](const PropertyPair& first, const PropertyPair& second) {
        return section_order.at(first.section) < section_order.at(second.section);
    });
    return pairs;
}

}  // namespace stepcheck
