// ROCm and a program's GPU code, against the node's GPUs and their driver.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/software/rocm_fixes.h"
#include "derive/gfx.h"

namespace stepcheck {
namespace {

const RocmInstall* newest_install_from(const NodeClass& node, const Version& first) {
    const RocmInstall* newest = nullptr;
    for (const RocmInstall& install : node.rocm.installs) {
        if (install.hip_library.empty() || install.version() < first) continue;
        if (newest == nullptr || newest->version() < install.version()) newest = &install;
    }
    return newest;
}

Verdict rocm_too_old(const Run& /*run*/, const NodeClass& node) {
    const std::vector<std::string> processors = processors_of(node.hardware);
    if (processors.empty() || node.variables.has("HSA_OVERRIDE_GFX_VERSION")) return NotApplicable{};
    if (!node.rocm.runtime) return node.rocm.runtime.error();
    for (const std::string& processor : processors) {
        const auto first = node.rocm.first_releases.find(processor);
        if (first == node.rocm.first_releases.end() || node.rocm.runtime->version >= first->second) continue;
        Finding finding;
        // HIP is the witness: a patched runtime may know more than its release did.
        finding.severity = node.sees_gpus() ? Severity::note : Severity::error;
        finding.summary = strfmt("{} is older than this node's {} GPUs", to_string(*node.rocm.runtime), processor);
        finding.evidence.push_back(
            strfmt("use ROCm {}.{} or later, and build the program with it", first->second.major, first->second.minor));
        if (const RocmInstall* newer = newest_install_from(node, first->second)) {
            finding.actions = selecting_rocm(node, *newer);
        } else if (!node.rocm_modules.empty() && node.rocm_modules.back().release() >= first->second) {
            finding.actions = {loading_rocm(node, node.rocm_modules.back())};
        }
        return finding;
    }
    return Passed{};
}

Verdict driver_unlisted(const Run& /*run*/, const NodeClass& node) {
    if (processors_of(node.hardware).empty()) return NotApplicable{};
    if (!node.kernel.driver) return node.kernel.driver.error();
    if (!node.rocm.runtime) return node.rocm.runtime.error();
    if (!node.kernel.driver_window) return NotChecked{strfmt("driver {} is not in the table", *node.kernel.driver)};
    if (node.kernel.driver_window->covers(node.rocm.runtime->version)) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("AMD does not list ROCm {} for driver {}", node.rocm.runtime->version, *node.kernel.driver),
        .evidence = {strfmt("that driver is of release {}, and is listed for ROCm {}",
                            node.kernel.driver_window->release, join(node.kernel.driver_window->listed, ", "))},
    };
}

Verdict gfx_override_set(const Run& /*run*/, const NodeClass& node) {
    const std::optional<std::string> value = node.variables.get("HSA_OVERRIDE_GFX_VERSION");
    if (!value) return Passed{};
    const std::optional<std::string> claimed = processor_of_override(*value);
    const std::vector<std::string> processors = processors_of(node.hardware);
    if (claimed && processors == std::vector{*claimed}) return Passed{};

    Finding finding{.actions = {{Verb::unset, "HSA_OVERRIDE_GFX_VERSION"}}};
    if (!claimed) {
        finding.severity = processors.empty() ? Severity::warning : Severity::error;
        finding.summary =
            strfmt("HSA_OVERRIDE_GFX_VERSION={} is not three numbers, and ROCm refuses it", shell_word(*value));
        return finding;
    }
    // On Radeon cards that ROCm does not support, the variable is the usual way to run at all.
    finding.severity = any(processors, is_instinct) ? Severity::warning : Severity::note;
    finding.summary = strfmt("HSA_OVERRIDE_GFX_VERSION={} makes ROCm take every GPU for a {}", *value, *claimed);
    if (!processors.empty())
        finding.evidence.push_back(
            strfmt("they are {}, and would be given code for another architecture", join(processors, ", ")));
    return finding;
}

/// The GPUs that the program is meant for, where `source` says how they are known on a host that has none.
struct IntendedGpus {
    std::vector<GfxDevice> devices;
    std::string source;
};

IntendedGpus intended_gpus(const Run& run, const NodeClass& node) {
    IntendedGpus intended;
    std::vector<std::string> processors = processors_of(node.hardware);
    const std::string accelerator = processor_of_accel_target(node.variables.text("CRAY_ACCEL_TARGET"));
    if (processors.empty() && !accelerator.empty()) {
        processors = {accelerator};
        intended.source = "the craype-accel module";
    } else if (processors.empty() && run.site.node) {
        processors = processors_of(*run.site.node);
        intended.source = "the site's profile";
    }
    const std::optional<std::string> claimed = processor_of_override(node.variables.text("HSA_OVERRIDE_GFX_VERSION"));
    for (const std::string& processor : processors) {
        GfxDevice& device =
            intended.devices.emplace_back(GfxDevice{claimed && !is_instinct(processor) ? *claimed : processor});
        if (!intended.source.empty() || !processor.starts_with("gfx9"))
            continue;  // A job script may yet set HSA_XNACK.
        device.xnack = node.variables.text("HSA_XNACK") == "1";
        device.sramecc = node.kernel.gpu_sramecc;
    }
    return intended;
}

int bundle_count(const std::vector<BundleGroup>& bundles) {
    return std::accumulate(bundles.begin(), bundles.end(), 0,
                           [](int sum, const BundleGroup& group) { return sum + group.count; });
}

int bundles_that_run(const std::vector<BundleGroup>& bundles, const GfxDevice& device) {
    const auto runs = [&](const std::string& target) { return runs_on(target, device); };
    return bundle_count(filtered(bundles, [&](const BundleGroup& group) { return any(group.targets, runs); }));
}

bool has_only_fallback_target(const DeviceCode& code) {
    const std::vector<std::string> targets = targets_in(or_empty(code.bundles));
    return !code.is_vendors && targets.size() == 1 && (targets[0] == "gfx803" || targets[0] == "gfx906");
}

constexpr const char* fallback_hint = "that is what the compiler picks when it has no --offload-arch and sees no GPU";

void add_target_fix(Finding& finding, const App& app, const DeviceCode& code, const GfxDevice& device) {
    GfxDevice toggled = device;
    toggled.xnack = device.xnack && !*device.xnack;
    if (device.xnack && bundles_that_run(*code.bundles, toggled) == bundle_count(*code.bundles)) {
        finding.actions = {{Verb::set, "HSA_XNACK", *toggled.xnack ? "1" : "0"}};
    } else if (code.is_vendors || app.is_python) {
        finding.evidence.push_back("install a build for " + device.processor);
    } else {
        if (has_only_fallback_target(code)) finding.evidence.emplace_back(fallback_hint);
        finding.evidence.push_back(
            strfmt("build it again with --offload-arch={0} (in CMake, -DCMAKE_HIP_ARCHITECTURES={0}), which this gives "
                   "to hipcc",
                   device.processor));
        finding.actions = {{Verb::set, "HIPCC_COMPILE_FLAGS_APPEND", "--offload-arch=" + device.processor}};
    }
}

/// A library's kernels may never be called, and ROCm itself ships libraries for some GPUs only.
std::optional<Finding> missing_target_in(const App& app, const DeviceCode& code, const GfxDevice& device) {
    const int running = bundles_that_run(*code.bundles, device);
    const int total = bundle_count(*code.bundles);
    const bool is_program = code.file == app.linkage->libraries.front().name;
    if (running == total || (running > 0 && !is_program)) return std::nullopt;
    const bool others_run = any(app.device_code, [&](const DeviceCode& other) {
        return (code.is_vendors || !other.is_vendors) &&
               (!other.bundles || bundles_that_run(*other.bundles, device) > 0);
    });

    Finding finding;
    finding.severity = !others_run || (is_program && running == 0) ? Severity::error
                       : code.is_vendors                           ? Severity::note
                                                                   : Severity::warning;
    finding.summary = running == 0 ? strfmt("{} has no code for {}", code.file, device)
                                   : strfmt("{} of the {} GPU sources in {} have no code for {}", total - running,
                                            total, code.file, device);
    finding.evidence.push_back("it was built for " + join(targets_in(*code.bundles), ", "));
    add_target_fix(finding, app, code, device);
    return finding;
}

Verdict targets_without_gpu(const App& app) {
    const DeviceCode* const fallback = find_where(app.device_code, has_only_fallback_target);
    if (fallback == nullptr) return NotChecked{"this host has no GPU to compare with: try doctor --compute"};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("{} has code only for {}", fallback->file, targets_in(*fallback->bundles).front()),
        .evidence = {fallback_hint, "doctor --compute compares it with a compute node's GPU"},
    };
}

Verdict gfx_target_missing(const Run& run, const NodeClass& node) {
    const std::optional<App>& app = node.app;
    if (app->device_code.empty() || app->linkage->libraries.empty()) return NotApplicable{};
    const IntendedGpus intended = intended_gpus(run, node);
    if (intended.devices.empty()) return targets_without_gpu(*app);

    std::optional<Finding> worst;
    Verdict rest = Passed{};
    for (const DeviceCode& code : app->device_code) {
        if (!code.bundles) {
            rest = NotChecked{code.file + " " + code.bundles.error().reason};
            continue;
        }
        // On a node with two kinds of GPU, such as a card and an integrated one, code for either will do.
        const auto misses =
            mapped(intended.devices, [&](const GfxDevice& device) { return missing_target_in(*app, code, device); });
        if (any(misses, [](const auto& miss) { return !miss; })) continue;
        if (!worst || worst->severity < misses.front()->severity) worst = misses.front();
    }
    if (!worst) return rest;
    if (!intended.source.empty()) {
        worst->severity = std::min(worst->severity, Severity::warning);
        worst->evidence.insert(worst->evidence.begin(),
                               "this host has no GPU, so the architecture is from " + intended.source);
    }
    return *worst;
}

Verdict xnack_off(const Run& run, const NodeClass& node) {
    const std::optional<std::string> value = node.variables.get("HSA_XNACK");
    const auto needs_xnack = [](const DeviceCode& code) {
        return code.bundles &&
               any(targets_in(*code.bundles), [](const std::string& target) { return contains(target, "xnack+"); });
    };
    const Ids causes = node.app && any(node.app->device_code, needs_xnack) ? Ids{"gfx-target-missing"} : Ids{};
    if (value && !value->empty() && *value != "0" && *value != "1") {
        return Finding{
            .summary = strfmt("HSA_XNACK={} does not switch XNACK on: ROCm knows only 0 and 1", shell_word(*value)),
            .actions = {{Verb::set, "HSA_XNACK", "1"}},
            .possible_causes = causes};
    }
    const bool is_apu = any(node.hardware.gpus, [](const Gpu& gpu) { return contains(gpu.model, "MI300A"); });
    if (!is_apu || (!run.is_shell() && !node.app)) return NotApplicable{};
    if (value) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "HSA_XNACK is unset, so kernels on the MI300A cannot use memory from malloc or new",
        .evidence = {"this matters only to programs that are written for unified memory"},
        .actions = {{Verb::set, "HSA_XNACK", "1"}},
        .possible_causes = causes,
    };
}

Verdict iommu_not_passthrough(const Run& /*run*/, const NodeClass& node) {
    const bool peers_use_pcie = processors_of(node.hardware).size() == 1 && node.hardware.links.empty();
    if (!peers_use_pcie) return NotApplicable{};
    if (!node.kernel.iommu_translates) return not_probed().value();
    if (!*node.kernel.iommu_translates) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "the IOMMU translates the addresses of GPUs that reach each other over PCIe",
        .evidence = {"if collectives hang here, ask an administrator to add iommu=pt to the kernel's command line"},
    };
}

}  // namespace

std::vector<Check> rocm_gpu_checks() {
    using enum Need;
    return {
        {"rocm-too-old", rocm_too_old, {a_gpu, variables, rocm}},
        {"driver-unlisted", driver_unlisted, {a_gpu, kernel, rocm}, {"rocm-too-old"}},
        {"gfx-override-set", gfx_override_set, {variables}},
        {"gfx-target-missing", gfx_target_missing, {program, running, linkage, variables, kernel}},
        {"xnack-off", xnack_off, {variables}, {"gfx-target-missing"}},
        {"iommu-not-passthrough", iommu_not_passthrough, {shell, several_gpus, kernel}},
    };
}

}  // namespace stepcheck
