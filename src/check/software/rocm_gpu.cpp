// ROCm and a program's GPU code, against the node's GPUs and their driver.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/shell_fix.h"
#include "check/wording.h"
#include "derive/gfx.h"
#include "derive/software.h"

namespace stepcheck {
namespace {

const RocmInstall* newest_install_from(const Software& software, const Version& first) {
    const RocmInstall* newest = nullptr;
    for (const RocmInstall& install : software.installs) {
        if (install.hip_library.empty() || install.version() < first) continue;
        if (newest == nullptr || newest->version() < install.version()) newest = &install;
    }
    return newest;
}

Verdict rocm_too_old(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    const std::vector<std::string> processors = processors_of(node.hardware);
    if (processors.empty() || software.variables.has("HSA_OVERRIDE_GFX_VERSION")) return NotApplicable{};
    if (!software.rocm) return NotChecked{software.rocm.error()};
    for (const std::string& processor : processors) {
        const auto first = software.first_rocm.find(processor);
        if (first == software.first_rocm.end()) continue;
        Finding finding;
        // HIP is the witness: a patched runtime may know more than its release did.
        const bool sees_gpus = any(node.ranks, [](const Rank& rank) { return rank.devices && !rank.devices->empty(); });
        finding.severity = sees_gpus ? Severity::note : Severity::error;
        finding.summary = strfmt("{} is older than this node's {} GPUs", release_text(*software.rocm), processor);
        finding.evidence.push_back(
            strfmt("use ROCm {}.{} or later, and build the program with it", first->second.major, first->second.minor));
        if (const RocmInstall* newer = newest_install_from(software, first->second)) {
            finding.fix = fix_text(select_rocm_lines(software, *newer));
        } else if (!software.rocm_modules.empty() && software.rocm_modules.back().release() >= first->second) {
            finding.fix = load_rocm_line(software, software.rocm_modules.back());
        }
        return finding;
    }
    return Passed{};
}

Verdict driver_unlisted(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    if (processors_of(node.hardware).empty()) return NotApplicable{};
    if (!software.driver) return NotChecked{software.driver.error()};
    if (!software.rocm) return NotChecked{software.rocm.error()};
    if (!software.driver_window) return NotChecked{{strfmt("driver {} is not in the table", *software.driver)}};
    if (software.driver_window->covers_this_rocm) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("AMD does not list ROCm {} for driver {}", software.rocm->version, *software.driver),
        .evidence = {strfmt("that driver is of release {}, and is listed for ROCm {}", software.driver_window->release,
                            join(software.driver_window->listed, ", "))},
    };
}

Verdict gfx_override_set(const Run& /*run*/, const NodeClass& node) {
    if (!node.software.is_probed) return software_unknown();
    const std::optional<std::string> value = node.software.variables.get("HSA_OVERRIDE_GFX_VERSION");
    if (!value) return Passed{};
    const std::optional<std::string> claimed = processor_of_override(*value);
    const std::vector<std::string> processors = processors_of(node.hardware);
    if (claimed && processors == std::vector{*claimed}) return Passed{};

    Finding finding{.fix = "unset HSA_OVERRIDE_GFX_VERSION"};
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
    const Software& software = node.software;
    IntendedGpus intended;
    std::vector<std::string> processors = processors_of(node.hardware);
    const std::string accelerator = processor_of_accel_target(variable_of(software, "CRAY_ACCEL_TARGET"));
    if (processors.empty() && !accelerator.empty()) {
        processors = {accelerator};
        intended.source = "the craype-accel module";
    } else if (processors.empty() && run.site.node) {
        processors = processors_of(*run.site.node);
        intended.source = "the site's profile";
    }
    const std::optional<std::string> claimed = processor_of_override(variable_of(software, "HSA_OVERRIDE_GFX_VERSION"));
    for (const std::string& processor : processors) {
        GfxDevice& device =
            intended.devices.emplace_back(GfxDevice{claimed && !is_instinct(processor) ? *claimed : processor});
        if (!intended.source.empty() || !processor.starts_with("gfx9"))
            continue;  // A job script may yet set HSA_XNACK.
        device.xnack = variable_of(software, "HSA_XNACK") == "1";
        device.sramecc = software.gpu_sramecc;
    }
    return intended;
}

int bundles_that_run(const std::vector<BundleGroup>& bundles, const GfxDevice& device) {
    int count = 0;
    for (const BundleGroup& group : bundles) {
        if (any(group.targets, [&](const std::string& target) { return runs_on(target, device); }))
            count += group.count;
    }
    return count;
}

int bundle_count(const std::vector<BundleGroup>& bundles) {
    return std::accumulate(bundles.begin(), bundles.end(), 0,
                           [](int sum, const BundleGroup& group) { return sum + group.count; });
}

bool has_only_fallback_target(const DeviceCode& code) {
    const std::vector<std::string> targets = code.bundles ? targets_in(*code.bundles) : std::vector<std::string>{};
    return !code.is_vendors && targets.size() == 1 && (targets[0] == "gfx803" || targets[0] == "gfx906");
}

constexpr const char* fallback_hint = "that is what the compiler picks when it has no --offload-arch and sees no GPU";

void add_target_fix(Finding& finding, const App& app, const DeviceCode& code, const GfxDevice& device) {
    GfxDevice toggled = device;
    toggled.xnack = device.xnack && !*device.xnack;
    if (device.xnack && bundles_that_run(*code.bundles, toggled) == bundle_count(*code.bundles)) {
        finding.fix = *toggled.xnack ? "export HSA_XNACK=1" : "export HSA_XNACK=0";
    } else if (code.is_vendors || app.is_python) {
        finding.evidence.push_back("install a build for " + device.processor);
    } else {
        if (has_only_fallback_target(code)) finding.evidence.emplace_back(fallback_hint);
        finding.evidence.push_back(
            strfmt("build it again with --offload-arch={0} (in CMake, -DCMAKE_HIP_ARCHITECTURES={0}), which this gives "
                   "to hipcc",
                   device.processor));
        finding.fix = export_line("HIPCC_COMPILE_FLAGS_APPEND", "--offload-arch=" + device.processor);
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
    const auto fallback = std::find_if(app.device_code.begin(), app.device_code.end(), has_only_fallback_target);
    if (fallback == app.device_code.end())
        return NotChecked{{"this host has no GPU to compare with: try doctor --compute"}};
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("{} has code only for {}", fallback->file, targets_in(*fallback->bundles).front()),
        .evidence = {fallback_hint, "doctor --compute compares it with a compute node's GPU"},
    };
}

Verdict gfx_target_missing(const Run& run, const NodeClass& node) {
    const std::optional<App>& app = node.software.app;
    if (!app || (is_login_side(node.software) && run.classes.size() > 1)) return NotApplicable{};
    if (!app->linkage) return NotChecked{app->linkage.error()};
    if (app->device_code.empty() || app->linkage->libraries.empty()) return NotApplicable{};
    const IntendedGpus intended = intended_gpus(run, node);
    if (intended.devices.empty()) return targets_without_gpu(*app);

    std::optional<Finding> worst;
    Verdict rest = Passed{};
    for (const DeviceCode& code : app->device_code) {
        if (!code.bundles) {
            rest = NotChecked{{code.file + " " + code.bundles.error().reason}};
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

Verdict xnack_off(const Run& /*run*/, const NodeClass& node) {
    const Software& software = node.software;
    const std::optional<std::string> value = software.variables.get("HSA_XNACK");
    const auto needs_xnack = [](const DeviceCode& code) {
        return code.bundles &&
               any(targets_in(*code.bundles), [](const std::string& target) { return contains(target, "xnack+"); });
    };
    const Ids causes = software.app && any(software.app->device_code, needs_xnack) ? Ids{"gfx-target-missing"} : Ids{};
    if (value && !value->empty() && *value != "0" && *value != "1") {
        return Finding{
            .summary = strfmt("HSA_XNACK={} does not switch XNACK on: ROCm knows only 0 and 1", shell_word(*value)),
            .fix = "export HSA_XNACK=1",
            .possible_causes = causes};
    }
    const bool is_apu = any(node.hardware.gpus, [](const Gpu& gpu) { return contains(gpu.model, "MI300A"); });
    if (!is_apu || (!software.shell && !software.app)) return NotApplicable{};
    if (value) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "HSA_XNACK is unset, so kernels on the MI300A cannot use memory from malloc or new",
        .evidence = {"this matters only to programs that are written for unified memory"},
        .fix = "export HSA_XNACK=1",
        .possible_causes = causes,
    };
}

Verdict iommu_not_passthrough(const Run& /*run*/, const NodeClass& node) {
    const bool peers_use_pcie =
        processors_of(node.hardware).size() == 1 && node.hardware.gpus.size() > 1 && node.hardware.links.empty();
    if (!node.software.shell || !peers_use_pcie) return NotApplicable{};
    if (!node.software.shell->iommu_translates) return Passed{};
    return Finding{
        .severity = Severity::note,
        .summary = "the IOMMU translates the addresses of GPUs that reach each other over PCIe",
        .evidence = {"if collectives hang here, ask an administrator to add iommu=pt to the kernel's command line"},
    };
}

}  // namespace

std::vector<Check> rocm_gpu_checks() {
    return {
        {.id = "rocm-too-old", .of_node = rocm_too_old},
        {.id = "driver-unlisted", .of_node = driver_unlisted, .explained_by = {"rocm-too-old"}},
        {.id = "gfx-override-set", .of_node = gfx_override_set},
        {.id = "gfx-target-missing", .of_node = gfx_target_missing},
        {.id = "xnack-off", .of_node = xnack_off, .explained_by = {"gfx-target-missing"}},
        {.id = "iommu-not-passthrough", .of_node = iommu_not_passthrough},
    };
}

}  // namespace stepcheck
