// Why a rank has no GPU at all.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/wording.h"
#include "derive/software.h"
#include "derive/terms.h"
#include "launch/launch_line.h"
#include "model/library_kinds.h"
#include "model/mpi_kinds.h"

namespace stepcheck {
namespace {

/// Where the variables leave a rank nothing, no runtime could give it a GPU.
Finding hidden_by_variable(const Run& run, const NodeClass& node, const Filter& filter) {
    if (!filter.value.empty()) {
        return {.evidence = {strfmt("{}={} selects no GPU", filter.variable, shorten(shell_word(filter.value), 60))},
                .possible_causes = {{"visible-devices-stacked", "visible-devices-invalid"}}};
    }
    Finding finding{.evidence = {strfmt("{} is set and empty, which hides every GPU", filter.variable)},
                    .possible_causes = Ids{}};
    if (set_in_shell(run, node, filter)) {
        finding.fix = "unset " + filter.variable;
    } else {
        finding.rebinding = Rebinding{};
    }
    return finding;
}

Finding runtime_fails(const NodeClass& node, const Rank& rank) {
    const Software& software = node.software;
    Finding finding{.evidence = {rank.devices.error().reason}};
    Ids& causes = finding.possible_causes.emplace();
    if (any(rank.failures, [](const WorkerFailure& failure) { return failure.is_of_runtime(); })) {
        causes = {"probe-failed"};
    } else if (rank.runtime) {
        causes = {"kfd-permission-denied", "rocm-too-old", "rocm-mixed", "gfx-override-set"};
    } else {
        if (terms_of(node.hardware).runtime == Api::hip) finding.fix = "module load rocm";
        if (any(missing_libraries(software), [](const Library* library) { return is_rocm_library(library->name); }))
            causes.emplace_back("library-missing");
        if (has_stale(software, "LD_LIBRARY_PATH") || has_stale(software, "ROCM_PATH"))
            append(causes, {"rocm-version-mismatch", "rocm-path-missing"});
        if (software.rocm) causes.emplace_back("rocm-mixed");
    }
    return finding;
}

/// The first obstacle between the node's GPUs and one rank, as a finding without a summary.
Finding why_no_gpu(const Run& run, const NodeClass& node, int i, const Trace& trace) {
    const Rank& rank = node.ranks[i];
    if (node.hardware.gpus.empty() && rank.devices) {
        return {.evidence = {strfmt("the {} driver offers no GPU on this node",
                                    rank.runtime && rank.runtime->api == Api::cuda ? "NVIDIA" : "amdgpu")},
                .possible_causes = {{"gpu-missing"}}};
    }
    if (!node.hardware.gpus.empty() && trace.openable.empty()) {
        return {.evidence = {"a device cgroup or a container hides every GPU of the node"},
                .possible_causes = {{"kfd-permission-denied", "gpu-not-requested"}}};
    }
    for (const Filter& filter : trace.filters) {
        if (filter.kept.empty() && !filter.offered.empty()) return hidden_by_variable(run, node, filter);
    }
    if (!rank.devices) return runtime_fails(node, rank);
    return {
        .evidence = {strfmt("rank {} may open {}, which its runtime does not take up; it may be too old for this GPU",
                            node.number_of(i), gcd_words(node.hardware, trace.result()))},
        .possible_causes = {{"kfd-permission-denied", "rocm-too-old", "rocm-mixed", "gfx-override-set"}}};
}

Verdict gpu_none_visible(const Run& run, const NodeClass& node) {
    const std::vector<Trace> traces = traces_of(node);
    const auto selects_gpus = [&](int i) { return !traces[i].filters.empty() && !traces[i].result().empty(); };
    const auto should_have = [&](int i) {
        return (wants_gpus(node) || selects_gpus(i)) && !any(traces[i].filters, hides_on_purpose);
    };
    // A program that is only looked at on a login node is not being run.
    const bool is_shell = run.step.launcher == Launcher::none && node.hardware.gpus.empty();
    if (is_shell || ranks_where(node, should_have).empty()) return NotApplicable{};

    Findings findings;
    for (const int i :
         ranks_where(node, [&](int i) { return should_have(i) && (!node.gpus[i] || node.gpus[i]->empty()); })) {
        const Finding own = why_no_gpu(run, node, i, traces[i]);
        auto alike = std::find_if(findings.begin(), findings.end(),
                                  [&](const Finding& other) { return other.possible_causes == own.possible_causes; });
        if (alike == findings.end()) alike = findings.insert(findings.end(), own);
        alike->ranks.push_back(i);
    }
    if (findings.empty()) return Passed{};
    for (Finding& finding : findings) {
        finding.severity = Severity::error;
        finding.summary = strfmt("{} should have a GPU and {} none", share_of_ranks(node, finding.ranks),
                                 agree(finding.ranks.size(), "sees", "see"));
    }
    return findings;
}

Verdict gpu_not_requested(const Run& run, const NodeClass& node) {
    const Allocation& allocation = node.layout.allocation;
    if (!allocation.job_cpu_count || node.hardware.gpus.empty()) return NotApplicable{};
    const auto shut_out = [&](const Rank& rank) { return rank.denied_gcds.size() == node.hardware.gpus.size(); };
    if (allocation.gpu_count > 0 || !all(node.ranks, shut_out)) return Passed{};
    const bool needed = wants_gpus(node) || cray_gpu_support_is_on(node.software.variables);
    return Finding{.severity = needed ? Severity::error : Severity::note,
                   .summary = strfmt("the node has {}, and this step asked for none",
                                     counted(count_of(node.hardware.gpus), "GPU")),
                   .evidence = {needed ? "the program needs one; ask for GPUs when the job is submitted"
                                       : "that is right for a job that uses only CPUs"},
                   .fix = "#SBATCH " + gpus_option(run.site.gpu_option,
                                                   std::min(count_of(node.ranks), count_of(node.hardware.gpus))),
                   .ranks = numbers_below(count_of(node.ranks))};
}

Verdict kfd_permission_denied(const Run& /*run*/, const NodeClass& node) {
    if (node.hardware.gpus.empty()) return NotApplicable{};
    // ROCr gives up on all GPUs if one of their render nodes is forbidden. Other vendors' do not matter.
    std::vector<std::string> needed{"/dev/kfd"};
    for (const Gpu& gpu : node.hardware.gpus) needed.push_back(strfmt("/dev/dri/renderD{}", gpu.render_minor));
    const auto forbidden_to = [&](int i) {
        const std::vector<std::string>& files = node.ranks[i].forbidden_files;
        return std::find_first_of(needed.begin(), needed.end(), files.begin(), files.end());
    };
    const std::vector<int> ranks =
        ranks_where(node, [&](int i) { return node.gcds_of(i).empty() && forbidden_to(i) != needed.end(); });
    if (ranks.empty()) return Passed{};
    const std::string& file = *forbidden_to(ranks.front());
    return Finding{.severity = Severity::error,
                   .summary = strfmt("you may not open {}, so no GPU can be used", file),
                   .evidence = {"an administrator has to add you to the group that owns it, usually render or video",
                                "in a container, the device has to be passed in"},
                   .fix = strfmt("ls -l {}; id", shell_word(file)),
                   .ranks = ranks};
}

}  // namespace

std::vector<Check> gpu_access_checks() {
    return {
        {.id = "kfd-permission-denied", .of_node = kfd_permission_denied},
        {.id = "gpu-not-requested", .of_node = gpu_not_requested, .explained_by = {"kfd-permission-denied"}},
        {.id = "gpu-none-visible",
         .of_node = gpu_none_visible,
         .explained_by = {"kfd-permission-denied", "visible-devices-stacked", "visible-devices-invalid",
                          "gpu-not-requested", "probe-failed", "gpu-missing", "library-missing", "rocm-too-old",
                          "rocm-version-mismatch", "rocm-path-missing", "rocm-mixed", "gfx-override-set"}},
    };
}

}  // namespace stepcheck
