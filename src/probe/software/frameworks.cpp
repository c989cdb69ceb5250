#include "probe/software/frameworks.h"

#include "probe/software/loader/resolver.h"

namespace stepcheck {
namespace {

bool has_variable_starting(const Environment& environment, std::string_view prefix) {
    return any(environment, [&](const auto& entry) { return entry.first.starts_with(prefix); });
}

const std::vector<std::string> rccl_default_plugins{"librccl-net.so", "libnccl-net.so"};

/// The names that RCCL gives to dlopen. It has one default, which ROCm 7.2 took over from NCCL.
std::vector<std::string> rccl_plugin_names(const Environment& environment, const std::optional<Version>& rccl) {
    std::vector<std::string> names;
    for (const std::string& entry : split(environment.text("NCCL_NET_PLUGIN"), ',')) {
        append(names, {entry, "librccl-net-" + entry + ".so", "libnccl-net-" + entry + ".so"});
    }
    if (!names.empty()) return names;
    if (!rccl) return rccl_default_plugins;
    return {rccl_default_plugins[same_series(*rccl, {7, 2}) ? 1 : 0]};
}

std::string find_rccl_plugin(const std::vector<std::string>& names, Target target, const std::optional<App>& app) {
    // RCCL's own search path has its directory.
    if (app && !app->rccl_library.empty()) {
        std::vector<std::string> directories = target.variables.list("LD_LIBRARY_PATH");
        directories.push_back(directory_name(app->rccl_library));
        target.variables.set("LD_LIBRARY_PATH", join(directories, ":"));
    }
    return first_to_open(names, target);
}

std::optional<RcclNetwork> read_rccl_network(const Target& target, const std::optional<App>& app,
                                             const std::optional<Version>& release) {
    // Sites set NCCL_ variables for everyone, so they count only where the program cannot say for itself.
    const bool is_linked = app && !app->rccl_library.empty();
    const bool configured =
        has_variable_starting(target.variables, "NCCL_") || has_variable_starting(target.variables, "RCCL_");
    if (!is_linked && (!configured || (app && app->is_known))) return std::nullopt;

    RcclNetwork network;
    network.has_slingshot = !target.list("/sys/class/cxi").empty();
    network.interfaces = target.list("/sys/class/net");
    // Containers' interfaces have random names, which would keep equal nodes apart.
    std::erase_if(network.interfaces, [](const std::string& name) { return name == "lo" || name.starts_with("veth"); });
    const std::vector<std::string> names = rccl_plugin_names(target.variables, release);
    network.plugin = find_rccl_plugin(names, target, app);
    if (network.plugin.empty()) {
        network.sought = names.front();
        network.other_plugin = find_rccl_plugin(rccl_default_plugins, target, app);
        return network;
    }
    for (const Library& library : resolve_libraries(network.plugin, target).value_or(Linkage{}).libraries) {
        const bool app_brings_it = linked(app, library.name.substr(0, library.name.find(".so"))) != nullptr;
        if (!library.found() && !library.is_optional && !app_brings_it) network.plugin_lacks.push_back(library.name);
    }
    return network;
}

std::vector<SharedCache> find_shared_caches(const Target& target, const std::optional<App>& app) {
    std::vector<SharedCache> caches;
    const auto consider = [&](const char* library, const char* variable, const char* under_home) {
        const std::string path = target.variables.get(variable).value_or(target.variables.text("HOME") + under_home);
        std::string parent = path;  // It is made when it is first needed.
        while (!target.exists(parent) && parent != directory_name(parent)) parent = directory_name(parent);
        const std::string file_system = network_file_system(target.outside(parent));
        if (file_system.empty()) return;
        caches.push_back({library, variable, path, file_system, target.variables.has(variable) || target.exists(path)});
    };
    const bool links_miopen = linked(app, "libMIOpen") != nullptr;
    if (links_miopen || has_variable_starting(target.variables, "MIOPEN_")) {
        consider("MIOpen", "MIOPEN_USER_DB_PATH", "/.config/miopen");
        if (!target.variables.has("MIOPEN_DISABLE_CACHE"))
            consider("MIOpen", "MIOPEN_CUSTOM_CACHE_DIR", "/.cache/miopen");
    }
    const bool has_triton = app && app->python && app->python->packages.contains("triton");
    if (has_triton || has_variable_starting(target.variables, "TRITON_"))
        consider("Triton", "TRITON_CACHE_DIR", "/.triton");
    return caches;
}

}  // namespace

Frameworks probe_frameworks(const Target& target, const std::optional<App>& app, const std::optional<Version>& rccl) {
    return {read_rccl_network(target, app, rccl), find_shared_caches(target, app)};
}

}  // namespace stepcheck
