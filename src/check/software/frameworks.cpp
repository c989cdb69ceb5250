// PyTorch, Ray, RCCL and the kernel caches. Each is judged only where the job shows a sign of using it.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/activity.h"
#include "derive/software.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

bool has_only_rocr_filter(const Rank& rank) {
    return rank.variables.has("ROCR_VISIBLE_DEVICES") && !rank.variables.has("HIP_VISIBLE_DEVICES");
}

bool spans_nodes(const Run& run, const NodeClass& node) {
    if (const std::optional<ShellJob>& job = node.scheduler.job) return job->on_its_nodes && job->nodes > 1;
    return run.step.nodes > 1 || (!run.is_shell() && run.snapshot.hosts.size() > 1);
}

/// The nearest of the series that PyTorch's index has a directory for: 6.0 to 6.4, and 7.0 to 7.2.
Version wheel_series_for(const Version& rocm) {
    return std::clamp(Version{rocm.major, rocm.minor}, Version{6, 0}, rocm.major < 7 ? Version{6, 4} : Version{7, 2});
}

Verdict torch_not_rocm(const Run& run, const NodeClass& node) {
    const PythonEnvironment* const python = python_of(node);
    if (python == nullptr || python->torch_build == TorchBuild::none || !python_package(node, "torch") ||
        node.hardware.is_nvidias())
        return NotApplicable{};
    if (python->torch_build == TorchBuild::rocm) return Passed{};
    const bool has_gpus = !node.hardware.gpus.empty();
    if (!has_gpus && node.rocm.installs.empty() && !run.site.node)
        return NotChecked{"nothing on this host says that the GPUs are AMD's"};

    const PythonPackage& torch = python->packages.at("torch");
    Finding finding;
    finding.severity = has_gpus && python->torch_build == TorchBuild::cuda ? Severity::error : Severity::warning;
    finding.summary = strfmt("torch {} is a {} build, which cannot use AMD GPUs", torch.version, python->torch_build);
    finding.evidence.push_back("it is in " + torch.directory);
    if (node.image) {
        finding.evidence.emplace_back("use an image with PyTorch for ROCm; your site may have one");
        return finding;
    }
    const Version series = wheel_series_for(node.rocm.runtime ? node.rocm.runtime->version : Version{6, 4});
    const std::string index = strfmt("https://download.pytorch.org/whl/rocm{}.{}", series.major, series.minor);
    finding.actions = {
        {Verb::run, shell_word(python->interpreter) + " -m pip install --force-reinstall torch --index-url " + index}};
    return finding;
}

Verdict ray_rejects_rocr(const Run& /*run*/, const NodeClass& node) {
    const std::optional<Version> ray = python_package(node, "ray");
    if (!ray) return NotApplicable{};
    const std::vector<int> ranks = indices_where(node.ranks, has_only_rocr_filter);
    if (*ray < Version{2, 45} || ranks.empty()) return Passed{};
    const auto& named = python_of(node)->script_names;
    return Finding{
        .severity = !named || has(*named, "ray") || has(*named, "vllm") ? Severity::warning : Severity::note,
        .summary = strfmt("Ray {} stops when it is imported under ROCR_VISIBLE_DEVICES", *ray),
        .evidence = {"Slurm sets the variable for each task, so put these lines in the script that srun starts"},
        .actions = {{Verb::set, "HIP_VISIBLE_DEVICES", "$ROCR_VISIBLE_DEVICES", true},
                    {Verb::unset, "ROCR_VISIBLE_DEVICES"}},
        .ranks = ranks,
    };
}

Verdict torch_miscounts_gpus(const Run& /*run*/, const NodeClass& node) {
    const std::optional<Version> torch = python_package(node, "torch");
    if (!torch || python_of(node)->torch_build != TorchBuild::rocm) return NotApplicable{};
    if (!same_series(*torch, {2, 5}) || !python_package(node, "amdsmi")) return Passed{};
    const auto selected = [](const Rank& rank) {
        return count_of(split(rank.variables.at("ROCR_VISIBLE_DEVICES"), ','));
    };
    const std::vector<int> ranks = indices_where(node.ranks, [&](const Rank& rank) {
        const int openable = count_of(node.hardware.gpus) - count_of(rank.denied_gcds);
        return has_only_rocr_filter(rank) && selected(rank) > 0 && selected(rank) < openable;
    });
    if (ranks.empty()) return Passed{};
    return Finding{
        .summary = "torch 2.5 counts GPUs through amdsmi, which ignores ROCR_VISIBLE_DEVICES",
        .evidence = {"torch.cuda.device_count() is then too high, and using the extra devices fails"},
        .actions = {{Verb::set, "HIP_VISIBLE_DEVICES",
                     join_numbers(numbers_below(selected(node.ranks[ranks.front()])))}},
        .ranks = ranks,
    };
}

Verdict torch_pinned_by_openmp(const Run& run, const NodeClass& node) {
    if (!python_package(node, "torch")) return NotApplicable{};
    const auto value_of = [&](const std::string& name) {
        return to_lower(node.ranks.front().variables.get(name).value_or(node.variables.text(name)));
    };
    std::vector<std::string> binding;
    for (const std::string name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
        const std::string value = value_of(name);
        const bool is_off = name == "KMP_AFFINITY"
                                ? contains(value, "none") || contains(value, "disabled") || value == "verbose"
                                : value_of("OMP_PROC_BIND") == "false";
        if (!value.empty() && !is_off) binding.push_back(name);
    }
    if (binding.empty() || all(node.ranks, [](const Rank& rank) { return rank.cpus.size() <= 1; })) return Passed{};
    Finding finding{
        .summary = strfmt("with {} set, importing torch pins Python's main thread", join(binding, " and ")),
        .evidence = {"data loaders and other libraries' threads start later, and inherit that one place"},
        .actions = unsetting(binding),
    };
    // Flux's mpibind plugin gives every task these two values, whatever the shell has.
    if (run.step.launcher == Launcher::flux && value_of("OMP_PLACES") == "threads" &&
        value_of("OMP_PROC_BIND") == "spread") {
        finding.evidence.emplace_back("mpibind sets them in each task");
        const std::string option = "-o mpibind=omp_proc_bind,omp_places";
        append(finding.actions, {{Verb::add_option, option, "flux"},
                                 {Verb::launch, strfmt("flux run -N{} -n{} --exclusive {} ./app",
                                                       std::max(run.step.nodes, 1), run.step.size, option)}});
    }
    return finding;
}

/// RCCL's variables alone do not show that the job uses it, since sites set them for everyone.
Severity rccl_severity(const NodeClass& node) {
    return node.app && !node.app->rccl_library.empty() ? Severity::warning : Severity::note;
}

Verdict rccl_plugin_missing(const Run& run, const NodeClass& node) {
    const std::optional<RcclNetwork>& network = node.frameworks.rccl;
    if (!network || !network->has_slingshot || !spans_nodes(run, node)) return NotApplicable{};
    if (run.is_observed() && loaded_libraries(node, Role::rccl).empty()) return NotApplicable{};
    if (!network->plugin.empty() && network->plugin_lacks.empty()) return Passed{};
    Finding finding{.severity = rccl_severity(node), .summary = "RCCL will use TCP between nodes instead of Slingshot"};
    if (!network->other_plugin.empty()) {
        finding.evidence = {
            strfmt("this RCCL looks for {}, and the libfabric plugin is {}", network->sought, network->other_plugin)};
        finding.actions = {{Verb::set, "NCCL_NET_PLUGIN", network->other_plugin}};
        return finding;
    }
    finding.evidence = {network->plugin.empty()
                            ? network->sought + ", the libfabric plugin, is not on the library path"
                            : strfmt("{} cannot load {}", network->plugin, join(network->plugin_lacks, ", ")),
                        node.image ? "use an image that has it, and bind the host's libfabric and libcxi in; your site "
                                     "may have a module for that"
                                   : "load your site's module for it, or build aws-ofi-rccl for this ROCm"};
    if (node.variables.has("LMOD_VERSION")) finding.actions = {{Verb::run, "module -r spider 'rccl'"}};
    return finding;
}

/// NCCL_SOCKET_IFNAME lists prefixes. A leading ^ inverts the list, and a leading = asks for whole names.
bool interface_is_chosen(std::string list, const std::string& interface) {
    const bool inverted = list.starts_with('^');
    list.erase(0, inverted ? 1 : 0);
    const bool exact = list.starts_with('=');
    list.erase(0, exact ? 1 : 0);
    return inverted != any(split(list, ','), [&](const std::string& name) {
               return exact ? interface == name : interface.starts_with(name);
           });
}

Verdict rccl_interface(const Run& run, const NodeClass& node) {
    const std::optional<RcclNetwork>& network = node.frameworks.rccl;
    if (!network || !spans_nodes(run, node)) return NotApplicable{};
    const auto fast = filtered(network->interfaces, [](const std::string& name) {
        return name.starts_with("hsn") || name.starts_with("hsi");
    });
    const std::string list = node.variables.text("NCCL_SOCKET_IFNAME");

    Finding finding;
    finding.evidence.push_back("the node has " + join(network->interfaces, ", "));
    finding.actions = {{fast.empty() ? Verb::unset : Verb::set, "NCCL_SOCKET_IFNAME", join(fast, ",")}};
    if (list.empty()) {
        if (fast.empty() || fast.size() == network->interfaces.size()) return Passed{};
        finding.severity = Severity::note;  // The program may set it itself.
        finding.summary = "NCCL_SOCKET_IFNAME is unset, so RCCL may start up over the management network";
        return finding;
    }
    if (any(network->interfaces, [&](const std::string& name) { return interface_is_chosen(list, name); }))
        return Passed{};
    finding.summary = strfmt("NCCL_SOCKET_IFNAME={} matches no interface that reaches other nodes", shell_word(list));
    return finding;
}

Verdict cache_on_shared_fs(const Run& run, const NodeClass& node) {
    const std::vector<SharedCache>& caches = node.frameworks.shared_caches;
    if (caches.empty() || (run.step.size == 1 && !run.is_shell())) return NotApplicable{};
    Finding finding;
    const bool is_raced = spans_nodes(run, node) && any(caches, [](const SharedCache& cache) { return cache.in_use; });
    finding.severity = is_raced ? Severity::warning : Severity::note;
    finding.summary = strfmt("{} keeps its kernel cache on {}, where ranks race for it", caches.front().library,
                             caches.front().file_system);
    for (const SharedCache& cache : caches) {
        finding.evidence.push_back(strfmt("{}: {}", cache.variable, cache.path));
        finding.actions.push_back(
            {Verb::set, cache.variable,
             strfmt("/tmp/$USER-$SLURM_JOB_ID-{}", cache.library == "MIOpen" ? "miopen" : "triton"), true});
    }
    return finding;
}

}  // namespace

std::vector<Check> frameworks_checks() {
    using enum Need;
    return {
        {"torch-not-rocm", torch_not_rocm, {program, rocm}},
        {"ray-rejects-rocr", ray_rejects_rocr, {program}},
        {"torch-miscounts-gpus", torch_miscounts_gpus, {program, a_gpu}},
        {"torch-pinned-by-openmp", torch_pinned_by_openmp, {program, variables}},
        {"rccl-plugin-missing", rccl_plugin_missing, {frameworks}},
        {"rccl-interface", rccl_interface, {frameworks, variables}},
        {"cache-on-shared-fs", cache_on_shared_fs, {frameworks}},
    };
}

}  // namespace stepcheck
