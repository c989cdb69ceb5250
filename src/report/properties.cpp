#include "report/properties.h"

#include <map>

#include "base/format.h"
#include "derive/activity.h"
#include "derive/gfx.h"
#include "model/library_kinds.h"
#include "report/text/header.h"

namespace stepcheck {
namespace {

std::string release_value(const RocmRelease& release) { return strfmt("{} ({})", release.version, release.prefix); }

void add_rocm_properties(std::vector<Property>& properties, const NodeClass& node) {
    const std::string unnamed = node.rocm.hip_library.empty() ? "none" : node.rocm.hip_library;
    properties.push_back(
        {Section::rocm, "HIP runtime", node.rocm.runtime ? release_value(*node.rocm.runtime) : unnamed});
    const auto held = mapped(node.rocm.under_opt(), [](const RocmInstall& install) {
        return release_value({*install.version(), install.opt_path});
    });
    properties.push_back({Section::rocm, "ROCm under /opt", held.empty() ? "none" : join(held, ", ")});
    if (node.rocm.host_default && held.size() > 1)
        properties.push_back({Section::rocm, "/opt/rocm", release_value(*node.rocm.host_default)});
    const auto roots = sorted_set(mapped(node.rocm.stale_paths, [](const StalePath& stale) { return stale.root; }));
    properties.push_back({Section::rocm, "missing paths", roots.empty() ? "none" : join(roots, ", ")});
}

void add_app_properties(std::vector<Property>& properties, const App& app) {
    if (app.python) {
        for (const auto& [name, package] : app.python->packages)
            properties.push_back({Section::library, name, package.version + " in " + package.directory});
    }
    if (!app.linkage) return;
    for (const Library& library : app.linkage->libraries) {
        const std::string name = library.found_by == FoundBy::program ? "program" : library.name;
        properties.push_back(
            {Section::library, name, library.found() ? library.real_path : "not found", !library.found()});
    }
    for (const MissingVersion& missing : app.linkage->missing_versions) {
        properties.push_back({Section::library, missing.version + " of " + missing.library, "not found", true});
    }
    for (const DeviceCode& code : app.device_code) {
        const bool is_program = !app.linkage->libraries.empty() && code.file == app.linkage->libraries.front().name;
        properties.push_back({Section::gpu_code, "GPU code of " + (is_program ? "the program" : code.file),
                              code.bundles ? join(targets_in(*code.bundles), ", ") : "unknown"});
    }
}

std::string rank_value(const NodeClass& node, int position) {
    const Rank& rank = node.ranks[position];
    const std::vector<int> gcds = rank.sighting ? node.used_by(position) : node.gcds_of(position);
    std::string value = strfmt("CPUs {}, {}", rank.cpus, gcds.empty() ? "no GPU" : "GCD " + join_numbers(gcds));
    return rank.team ? value + ", " + counted(rank.team->size, "thread") : value;
}

}  // namespace

std::vector<Property> software_properties(const NodeClass& node) {
    std::vector<Property> properties{
        {Section::node, "GPUs", node.hardware.gpus.empty() ? "none" : gpu_summary(node.hardware),
         node.hardware.gpus.empty()},
        {Section::node, "driver", node.kernel.driver.value_or("none"), !node.kernel.driver}};
    const auto locales = mapped(or_empty(node.software.bad_locales),
                                [](const BadLocale& bad) { return bad.variable + "=" + bad.value; });
    properties.push_back({Section::node, "missing locales", locales.empty() ? "none" : join(locales, ", ")});
    if (const auto& limit = node.kernel.locked_memory) {
        properties.push_back(
            {Section::node, "locked memory", limit->soft < 0 ? "unlimited" : strfmt("{} KiB", limit->soft)});
    }
    add_rocm_properties(properties, node);
    for (const RocmTool& tool : node.toolchain.tools) {
        properties.push_back({Section::tool, tool.name, tool.path.empty() ? "not on PATH" : tool.path});
    }
    for (const Module& module : node.modules) {
        properties.push_back({Section::module, module.name, module.version.empty() ? "loaded" : module.version});
    }
    for (const auto& [name, value] : node.variables) {
        if (name != "LOADEDMODULES") properties.push_back({Section::variable, name, value.empty() ? "''" : value});
    }
    if (node.ranks.front().sighting) {
        for (const Role role : shown_roles) {
            if (const auto paths = loaded_libraries(node, role); !paths.empty())
                properties.push_back({Section::library, to_string(role), join(paths, ", ")});
        }
    }
    if (node.app) add_app_properties(properties, *node.app);
    return properties;
}

std::vector<Property> step_properties(const Run& run, const NodeClass& node) {
    std::vector<Property> properties{
        {Section::step, "launcher", run.step.launcher == Launcher::none ? "none" : to_string(run.step.launcher)},
        {Section::step, "ranks", std::to_string(run.step.size)},
        {Section::step, "nodes", std::to_string(run.snapshot.hosts.size())},
        {Section::step, "kinds of node", std::to_string(run.classes.size())}};
    if (run.step.slurm) properties.push_back({Section::step, "Slurm", to_string(*run.step.slurm)});
    if (const auto mpi = first_known(run, [](const Rank& rank) { return rank.mpi.library; })) {
        properties.push_back({Section::step, "MPI", mpi->description.substr(0, mpi->description.find('\n'))});
    }
    for (const auto& [name, value] : run.step.variables) properties.push_back({Section::variable, name, value});

    std::map<std::string, std::vector<std::string>> by_rank;
    for (int position = 0; position < count_of(node.ranks); ++position) {
        properties.push_back(
            {Section::rank, strfmt("local rank {}", node.ranks[position].local_id), rank_value(node, position)});
        for (const auto& [name, value] : node.ranks[position].variables)
            by_rank[name].push_back(value.empty() ? "''" : value);
    }
    for (const auto& [name, values] : by_rank) {
        properties.push_back(
            {Section::variable, name, sorted_set(values).size() == 1 ? values.front() : join(values, " | ")});
    }
    return properties;
}

std::vector<PropertyPair> pair_properties(const std::vector<Property>& left, const std::vector<Property>& right) {
    std::vector<PropertyPair> pairs;
    std::map<std::pair<Section, std::string>, std::size_t> positions;
    std::map<Section, std::size_t> section_order;
    const auto pair_for = [&](const Property& property) -> PropertyPair& {
        section_order.try_emplace(property.section, section_order.size());
        const auto [position, is_new] = positions.try_emplace({property.section, property.name}, pairs.size());
        if (is_new) pairs.push_back({property.section, property.name, "", ""});
        return pairs[position->second];
    };
    for (const Property& property : left) {
        pair_for(property).left = property.value;
        pair_for(property).left_lacks = property.is_lacking;
    }
    for (const Property& property : right) pair_for(property).right = property.value;
    sort_by(pairs, [&](const PropertyPair& one) { return section_order.at(one.section); });
    return pairs;
}

}  // namespace stepcheck
