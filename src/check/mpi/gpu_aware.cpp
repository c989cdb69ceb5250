// Whether a job that wants GPU-aware MPI gets it.

#include "derive/gpu_aware.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "check/check.h"
#include "derive/activity.h"
#include "derive/gfx.h"
#include "derive/software.h"
#include "derive/transfers.h"
#include "model/library_kinds.h"

namespace stepcheck {
namespace {

bool judges_program(const NodeClass& node) { return node.mpi.chosen_by == MpiSource::program; }

/// Python may load a runtime at any time. One that only the GTL brings in says nothing of the program.
bool program_may_use_gpus(const NodeClass& node) {
    const std::optional<App>& app = node.app;
    if (!judges_program(node) || !app || app->is_python || !app->linkage) return true;
    const auto is_runtime = [](const std::string& name) { return is_gpu_runtime(name) || is_offload_runtime(name); };
    return any(app->linkage->libraries, [&](const Library& library) {
        return !is_runtime(library.name) && !is_gtl(library.name) && any(library.needed, is_runtime);
    });
}

/// Running `stepcheck mpi` with GPUs is asking for it.
bool tests_device_buffers(const Run& run, const NodeClass& node) {
    return run.snapshot.tests_transfers && node.sees_gpus();
}

/// Relink, preload or unset. Returns whether the job still needs GPU support switched on.
bool add_gtl_remedy(Finding& finding, const Run& run, const NodeClass& node) {
    const bool runs_without_gpus = run.step.launcher != Launcher::none && node.hardware.gpus.empty();
    if (!program_may_use_gpus(node) || runs_without_gpus) {
        finding.evidence.emplace_back(runs_without_gpus ? "the node has no GPU, so the variable is not needed"
                                                        : "the program uses no GPU, so it does not need the variable");
        finding.actions = {{Verb::unset, cray_gpu_switch}};
        return false;
    }
    const std::optional<Gtl>& spare = node.mpi.spare_gtl;
    const std::string misfit = spare ? gtl_misfit(*spare, node) : "no GTL was found on this node";
    if (misfit.empty()) {
        finding.evidence.emplace_back(node.app && node.app->is_python
                                          ? "Python was not linked by Cray's compilers, so it needs the GTL preloaded"
                                          : "to do without the preload, link again with a craype-accel module loaded");
        finding.actions = {{Verb::prepend, "LD_PRELOAD", spare->path}};
        return true;
    }
    append(
        finding.evidence,
        {"a preload will not do: " + misfit,
         "link again with a craype-accel module loaded; with hipcc, add $PE_MPICH_GTL_DIR_* and $PE_MPICH_GTL_LIBS_*",
         "if only host buffers are sent, unset MPICH_GPU_SUPPORT_ENABLED instead"});
    const std::vector<std::string> processors = processors_of(node.hardware);
    if (!processors.empty()) finding.actions = {{Verb::load, accel_module_for(processors.front())}};
    append(finding.actions, {{Verb::load, Module{"cray-mpich", fitting_cray_mpich(node.mpi)}.full_name()},
                             {Verb::remark, "then link the program again"}});
    return true;
}

/// The program still runs, so it has not called MPI_Init, and perhaps it never will.
Verdict gtl_not_loaded(const Run& run, const NodeClass& node) {
    const std::vector<std::string> libraries = loaded_libraries(node, Role::mpi);
    const std::string* const cray =
        find_where(libraries, [](const std::string& path) { return mpi_file_kind(path) == MpiFile::cray; });
    if (cray == nullptr) return NotApplicable{};
    if (!loaded_libraries(node, Role::gtl).empty()) return Passed{};
    Finding finding{
        .summary = "GPU support is requested of Cray MPICH, and its GTL library is not loaded",
        .evidence = {strfmt("the program has loaded {} with MPICH_GPU_SUPPORT_ENABLED=1, so MPI_Init will abort",
                            base_name(*cray))}};
    add_gtl_remedy(finding, run, node);
    return finding;
}

Verdict gtl_not_linked(const Run& run, const NodeClass& node) {
    if (!cray_gpu_support_is_on(node.variables)) return NotApplicable{};
    if (run.is_observed()) return gtl_not_loaded(run, node);
    const GpuSupport support = gpu_support(node);
    if (!support.is_cray()) return NotApplicable{};
    const MpiSetup& setup = node.mpi;
    if (setup.gtl) return Passed{};
    if (gtl_in_use(setup) != nullptr || support.linked.answer != false)
        return NotChecked{"only --app can tell whether your program links the GTL"};

    Finding finding{.severity = setup.is_optional ? Severity::warning : Severity::error,
                    .summary = "MPI_Init will abort: GPU support is requested, and Cray's GTL library is not linked",
                    .evidence = {"MPICH_GPU_SUPPORT_ENABLED=1, and " + support.linked.evidence}};
    if (setup.is_optional) finding.evidence.emplace_back("that is, once the program imports mpi4py");
    add_gtl_remedy(finding, run, node);
    return finding;
}

void add_pairing_remedy(Finding& finding, const NodeClass& node, const Gtl& gtl) {
    const MpiSetup& setup = node.mpi;
    if (const std::string release = fitting_cray_mpich(setup); !release.empty()) {
        finding.evidence.push_back(strfmt("the GTL of cray-mpich {} needs ROCm {}", release, setup.hip_major));
        finding.actions = {{Verb::load, "cray-mpich/" + release},
                           {Verb::prepend, "LD_LIBRARY_PATH", "$CRAY_LD_LIBRARY_PATH", true}};
        return;
    }
    const bool program_is_bound = judges_program(node) && setup.hip_major != HipAbi::none;
    finding.evidence.push_back(
        program_is_bound
            ? strfmt("build it with ROCm {}, or without the craype-accel module and send host buffers only",
                     gtl.hip_major)
            : strfmt("this cray-mpich goes with ROCm {}", gtl.hip_major));
    for (const Module& module : node.rocm_modules) {
        if (hip_abi(module.release()) == gtl.hip_major) finding.actions = {{Verb::load, module.full_name()}};
    }
    if (!finding.actions.empty() && program_is_bound)
        finding.actions.push_back({Verb::remark, "then build the program again"});
    if (!finding.actions.empty() || program_is_bound) return;
    for (const RocmInstall& install : node.rocm.installs) {
        if (install.hip_library.empty() || hip_abi(install.version().value_or(Version{})) != gtl.hip_major) continue;
        finding.actions = {{Verb::prepend, "LD_LIBRARY_PATH", install.library_directory}};
    }
}

Verdict gtl_rocm_mismatch(const Run& /*run*/, const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    const Gtl* const gtl = gtl_in_use(setup);
    const bool is_certain = setup.gtl && (judges_program(node) || setup.gtl_is_preloaded);
    const bool is_on = cray_gpu_support_is_on(node.variables);
    // An installed GTL matters only to a job that turns it on, and the worker's own also where it cannot load.
    const bool stops_worker = setup.gtl && !setup.gtl->finds_hip;
    if (gtl == nullptr || !(is_certain || stops_worker || (is_on && gpu_support(node).is_cray())))
        return NotApplicable{};
    const std::string misfit = gtl_misfit(*gtl, node);
    if (misfit.empty()) return Passed{};

    Finding finding{
        .severity = is_certain && (is_on || !gtl->finds_hip) ? Severity::error : Severity::warning,
        .summary = misfit,
        .evidence = {strfmt("{} needs {}", gtl->path, hip_soname(gtl->hip_major)),
                     gtl->finds_hip ? "two HIP runtimes would share the process, and not each other's memory"
                                    : "that is not found, so a program that links the GTL does not start"}};
    finding.libraries = {hip_soname(gtl->hip_major)};
    add_pairing_remedy(finding, node, *gtl);
    return finding;
}

/// What the transfers showed of an MPI that should not have managed them, and how grave that makes it.
void add_transfer_evidence(Finding& finding, const Run& run) {
    const TransferSummary summary = summarize_transfers(run);
    finding.severity = Severity::error;
    if (summary.fault != nullptr) {
        finding.evidence.push_back(
            strfmt("the test failed in rank {}: {}", summary.fault->from, summary.fault->detail));
    } else if (!summary.gap) {
        finding.severity = Severity::warning;
        finding.evidence.emplace_back(
            "the bytes arrived only because the CPU can read this GPU's memory, which is slow");
    }
}

/// Where device buffers arrived that no CPU can read, the signals were wrong.
bool transfers_overrule(const Run& run) {
    if (run.snapshot.transfers.empty()) return false;
    const TransferSummary summary = summarize_transfers(run);
    return summary.fault == nullptr && !summary.gap && !summary.cpu_reads_device;
}

Verdict gpu_aware_off(const Run& run, const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    const bool is_tested = tests_device_buffers(run, node);
    const std::string request = gpu_support_request(node);
    // Any other value is a choice: a program that stages its buffers, or uses only RCCL, does better with 0.
    const bool may_have_forgotten =
        judges_program(node) && setup.gtl && program_may_use_gpus(node) && node.variables.get(cray_gpu_switch) != "0";
    if (setup.chosen_by == MpiSource::none || !(is_tested || may_have_forgotten || !request.empty()))
        return NotApplicable{};
    const GpuSupport support = gpu_support(node);
    if (support.status == GpuAware::unknown) return NotChecked{support.reason};
    if (support.status < GpuAware::off || (!is_tested && setup.chosen_by == MpiSource::fallback))
        return NotApplicable{};
    if (support.status != GpuAware::off || transfers_overrule(run)) return Passed{};

    Finding finding{.summary = strfmt("{} can take device buffers, but that is not switched on", support.mpi->title()),
                    .evidence = {support.reason},
                    .actions = support.fix};
    if (is_tested) {
        add_transfer_evidence(finding, run);
    } else if (may_have_forgotten) {
        if (node.app && !node.app->rccl_library.empty()) finding.severity = Severity::note;
        finding.evidence.emplace_back("the program links the GTL, and will crash if it hands MPI a device buffer");
        finding.evidence.emplace_back("if it sends only host buffers, MPICH_GPU_SUPPORT_ENABLED=0 says so");
    } else {
        finding.evidence.push_back(request + " asks for it, and is not enough for this library");
    }
    if (support.is_cray() && !setup.gtl && judges_program(node)) {
        finding.actions.clear();
        if (add_gtl_remedy(finding, run, node)) append(finding.actions, support.fix);
    }
    return finding;
}

Verdict gpu_aware_unavailable(const Run& run, const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    const bool is_tested = tests_device_buffers(run, node);
    const std::string request = gpu_support_request(node);
    // With nothing to point to an MPI, the one that the worker has may not be the user's.
    const bool asks = !request.empty() && setup.chosen_by != MpiSource::fallback && program_may_use_gpus(node) &&
                      (!node.hardware.gpus.empty() || judges_program(node));
    if (setup.chosen_by == MpiSource::none || !(is_tested || asks)) return NotApplicable{};
    const GpuSupport support = gpu_support(node);
    if (support.status == GpuAware::unknown) return NotChecked{support.reason};
    if (support.status != GpuAware::no || transfers_overrule(run)) return Passed{};

    Finding finding{.summary = strfmt("{} cannot take device buffers: {}", support.mpi->title(), support.reason),
                    .evidence = {"the library is " + setup.library}};
    if (!request.empty()) finding.evidence.push_back(request + " asks for GPU support, and changes nothing here");
    if (is_tested) add_transfer_evidence(finding, run);
    finding.evidence.emplace_back("use an MPI that was built for this GPU, or have the program copy to host buffers");
    return finding;
}

}  // namespace

std::vector<Check> gpu_aware_checks() {
    using enum Need;
    return {
        {"gtl-not-linked", gtl_not_linked, {variables, mpi}},
        {"gtl-rocm-mismatch", gtl_rocm_mismatch, {variables, mpi}},
        {"gpu-aware-off", gpu_aware_off, {variables, mpi}},
        {"gpu-aware-unavailable", gpu_aware_unavailable, {variables, mpi}},
    };
}

}  // namespace stepcheck
