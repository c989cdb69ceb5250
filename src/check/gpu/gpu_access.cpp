// Why a rank has no GPU at all.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/obstacle.h"
#include "derive/resources.h"
#include "derive/software.h"
#include "derive/terms.h"
#include "model/library_kinds.h"
#include "model/mpi_kinds.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

/// What can have kept a rank's runtime from listing its GPUs.
Ids causes_of_failure(const NodeClass& node, const Rank& rank) {
    if (any(rank.failures, [](const WorkerFailure& failure) {
            return failure.is_of_runtime() || failure.worker == WorkerKind::image;
        }))
        return {"probe-failed"};
    if (node.image && node.image->lacks_devices) return {"image-not-bound"};
    if (rank.runtime) return {"kfd-permission-denied", "rocm-too-old", "rocm-mixed", "gfx-override-set"};
    Ids causes;
    if (any(missing_libraries(node), [](const Library& library) { return is_rocm_library(library.name); }))
        causes.emplace_back("library-missing");
    if (node.rocm.has_stale("LD_LIBRARY_PATH") || node.rocm.has_stale("ROCM_PATH"))
        append(causes, {"rocm-version-mismatch", "rocm-path-missing"});
    if (node.rocm.runtime) causes.emplace_back("rocm-mixed");
    return causes;
}

/// A finding without a summary.
Finding why_no_gpu(const Run& run, const NodeClass& node, int i) {
    const auto [kind, words, filter] = obstacle_of(node, i);
    const Rank& rank = node.ranks[i];
    Finding finding{.evidence = {words}, .possible_causes = Ids{}};
    if (kind == Obstacle::Kind::no_gpu) {
        finding.possible_causes = Ids{"gpu-missing"};
    } else if (kind == Obstacle::Kind::cgroup) {
        finding.possible_causes = Ids{"kfd-permission-denied", "gpu-not-requested", "image-not-bound"};
    } else if (kind == Obstacle::Kind::runtime) {
        finding.possible_causes = causes_of_failure(node, rank);
        const bool is_absent = !rank.runtime && !has(*finding.possible_causes, "probe-failed");
        if (is_absent && node.image) {
            finding.evidence.emplace_back(
                "use an image with ROCm, or give --app the program or the Python that brings its own");
        } else if (is_absent && terms_of(node.hardware).runtime == Api::hip) {
            finding.actions = {{Verb::load, "rocm"}};
        }
    } else if (!filter->value.empty()) {
        finding.possible_causes = Ids{"visible-devices-stacked", "visible-devices-invalid", "local-rank-wrong"};
    } else if (set_in_shell(run, node, *filter)) {
        finding.actions = {{Verb::unset, filter->variable}};
    } else {
        finding.rebinding = Rebinding{};
    }
    return finding;
}

Verdict gpu_none_visible(const Run& run, const NodeClass& node) {
    const auto selects_gpus = [&](int i) {
        return !node.traces[i].filters.empty() && !node.traces[i].result().empty();
    };
    const auto should_have = [&](int i) {
        // Flux sets -1 in a job without GPUs, and an empty list where it has fewer GPUs than tasks.
        const bool is_left_out = run.step.launcher == Launcher::flux && !node.traces[i].filters.empty();
        return (wants_gpus(node) || selects_gpus(i) || is_left_out) && !any(node.traces[i].filters, hides_on_purpose);
    };
    // A program that is only looked at on a login node is not being run.
    const bool is_shell = run.step.launcher == Launcher::none && node.hardware.gpus.empty();
    if (is_shell || ranks_where(node, should_have).empty()) return NotApplicable{};

    Findings findings;
    for (const int i :
         ranks_where(node, [&](int i) { return should_have(i) && (!node.gpus[i] || node.gpus[i]->empty()); })) {
        const Finding own = why_no_gpu(run, node, i);
        Finding* const alike = find_by(findings, &Finding::possible_causes, own.possible_causes);
        (alike != nullptr ? *alike : findings.emplace_back(own)).ranks.push_back(i);
    }
    for (Finding& finding : findings) {
        finding.severity = Severity::error;
        finding.summary = strfmt("{} should have a GPU and {} none", share_of_ranks(node, finding.ranks),
                                 agree(finding.ranks.size(), "sees", "see"));
    }
    return findings;
}

Verdict gpu_not_requested(const Run& run, const NodeClass& node) {
    const Allocation& allocation = node.layout.allocation;
    if (!allocation.job_cpu_count) return NotApplicable{};
    const auto shut_out = [&](const Rank& rank) { return rank.denied_gcds.size() == node.hardware.gpus.size(); };
    if (allocation.gpu_count > 0 || !all(node.ranks, shut_out)) return Passed{};
    const bool needed = wants_gpus(node) || cray_gpu_support_is_on(node.variables);
    return Finding{
        .severity = needed ? Severity::error : Severity::note,
        .summary =
            strfmt("the node has {}, and this step asked for none", counted(count_of(node.hardware.gpus), "GPU")),
        .evidence = {needed ? "the program needs one; ask for GPUs when the job is submitted"
                            : "that is right for a job that uses only CPUs"},
        .actions = {{Verb::batch_option,
                     gpus_option(run.site.gpu_option, std::min(count_of(node.ranks), count_of(node.hardware.gpus)))}},
        .ranks = numbers_below(count_of(node.ranks))};
}

Verdict kfd_permission_denied(const Run& /*run*/, const NodeClass& node) {
    const std::vector<int> ranks =
        ranks_where(node, [&](int i) { return node.gcds_of(i).empty() && !forbidden_file(node, i).empty(); });
    if (ranks.empty()) return Passed{};
    const std::string file = forbidden_file(node, ranks.front());
    return Finding{.severity = Severity::error,
                   .summary = strfmt("you may not open {}, so no GPU can be used", file),
                   .evidence = {"an administrator has to add you to the group that owns it, usually render or video",
                                "in a container, the device has to be passed in"},
                   .actions = {{Verb::run, strfmt("ls -l {}; id", shell_word(file))}},
                   .ranks = ranks};
}

}  // namespace

std::vector<Check> gpu_access_checks() {
    using enum Need;
    return {
        {"kfd-permission-denied", kfd_permission_denied, {probing, a_gpu}},
        {"gpu-not-requested", gpu_not_requested, {probing, a_gpu}, {"kfd-permission-denied", "image-not-bound"}},
        {"gpu-none-visible",
         gpu_none_visible,
         {probing},
         {"kfd-permission-denied", "visible-devices-stacked", "visible-devices-invalid", "gpu-not-requested",
          "image-not-bound", "local-rank-wrong", "probe-failed", "gpu-missing", "library-missing", "rocm-too-old",
          "rocm-version-mismatch", "rocm-path-missing", "rocm-mixed", "gfx-override-set"}},
    };
}

}  // namespace stepcheck
