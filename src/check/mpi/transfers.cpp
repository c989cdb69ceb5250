// What happened to the device buffers that `stepcheck mpi` sent.

#include "derive/transfers.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/gpu_aware.h"
#include "derive/mpi_identity.h"

namespace stepcheck {
namespace {

std::string pair_words(const Transfer& pair) {
    return strfmt("ranks {} and {} (GPUs {} and {}, {})", pair.from, pair.to, pair.from_gpu, pair.to_gpu,
                  pair.same_host ? "one node" : "two nodes");
}

std::string fault_summary(const Transfer& fault) {
    if (fault.outcome == Outcome::corrupt) return "MPI delivered wrong bytes to a device buffer";
    if (fault.outcome == Outcome::crashed) return "MPI crashed while it moved device buffers";
    if (fault.outcome == Outcome::hung) return "MPI hung while it moved device buffers";
    return "moving device buffers ended in an error";
}

bool cgroups_hide_peers(const Run& run) {
    return any(run.classes, [](const NodeClass& node) {
        const auto differs = [&](const Rank& rank) { return rank.denied_gcds != node.ranks.front().denied_gcds; };
        return any(node.ranks, differs);
    });
}

bool ranks_see_several_gpus(const Run& run) {
    return any(run.classes, [](const NodeClass& node) {
        return any(node.gpus, [](const auto& gpus) { return gpus && gpus->size() > 1; });
    });
}

void add_likely_cause(Finding& finding, const Run& run, const Transfer& fault) {
    const GpuSupport support = gpu_support(run);
    const auto cause = [&](std::string_view text) { finding.evidence.push_back(strfmt("likely cause: {}", text)); };
    if (fault.stage == Stage::barrier) {
        cause("a rank on another node failed or was killed, and these waited for it");
    } else if (fault.stage == Stage::setup) {
        cause("the GPU runtime or MPI ended or stopped the process; 'stepcheck doctor' checks that they fit together");
    } else if (fault.stage == Stage::collective) {
        cause("the library's collectives work on device memory with the CPU, although its messages do not");
    } else if (!fault.same_host) {
        cause("the network's driver or provider cannot reach GPU memory, or one of the nodes is faulty");
    } else if (cgroups_hide_peers(run)) {
        cause("device cgroups hide the ranks' GPUs from each other, so their memory cannot be shared");
        if (support.is_cray()) finding.actions = {{Verb::set, "MPICH_GPU_IPC_ENABLED", "0"}};
    } else if (support.confirmed.answer == false) {
        cause("GPU support is not active: " + support.confirmed.evidence);
    } else if (support.is_cray()) {
        cause(ranks_see_several_gpus(run) ? "sharing GPU memory within the node fails; give each rank one GPU"
                                          : "sharing GPU memory within the node fails");
        finding.evidence.emplace_back("the fix does without that, at a cost in speed");
        finding.actions = {{Verb::set, "MPICH_GPU_IPC_ENABLED", "0"}};
    } else {
        cause("sharing GPU memory within the node fails, or the library was built for another release of the runtime");
    }
}

Verdict transfer_failed(const Run& run) {
    if (!run.snapshot.tests_transfers) return NotApplicable{};
    const NodeClass& node = run.classes.front();
    if (mpi_witness(node).mpi.library && !worker_has_jobs_mpi(node)) {
        return NotChecked{"stepcheck could not load the job's own MPI library; put its directory on LD_LIBRARY_PATH"};
    }
    const TransferSummary summary = summarize_transfers(run);
    if (summary.fault == nullptr) return passed_unless(summary.gap);
    const Transfer& fault = *summary.fault;
    Finding finding{
        .severity = Severity::error,
        .summary = fault_summary(fault),
        .evidence = {strfmt("{}: {}", fault.to >= 0 ? pair_words(fault) : strfmt("rank {}", fault.from), fault.detail)},
        .ranks = summary.faulty_ranks,
        .hosts = hosts_of_ranks(run, summary.faulty_ranks)};
    add_likely_cause(finding, run, fault);
    // Such a call went to the GPU's runtime, before MPI was handed anything.
    if (fault.stage == Stage::setup && fault.outcome == Outcome::failed) finding.possible_causes = Ids{};
    return finding;
}

Verdict transfer_slow(const Run& run) {
    constexpr std::size_t most_named = 5;
    const std::vector<LinkClass> classes = link_classes(run);
    if (classes.empty()) return NotApplicable{};
    Finding finding;
    int count = 0;
    for (const LinkClass& links : classes) {
        // Ranks on one GPU take turns on it, so their times say nothing of a link.
        if (links.pairs.front()->same_host && links.pairs.front()->from_gpu == links.pairs.front()->to_gpu) continue;
        for (const Transfer* pair : links.outliers()) {
            ++count;
            append(finding.ranks, {pair->from, pair->to});
            if (finding.evidence.size() == most_named) continue;
            finding.evidence.push_back(strfmt("{}: {} MB/s, where the median {} is {}", pair_words(*pair),
                                              pair->megabytes_per_second, links.name,
                                              links.median(&Transfer::megabytes_per_second)));
        }
    }
    if (count == 0) return Passed{};
    finding.summary =
        strfmt("{} had less than half the bandwidth of others on the same kind of link", counted(count, "pair"));
    finding.evidence.emplace_back(
        "other traffic can do this once; if the same ranks are slow again, report their nodes");
    finding.ranks = sorted_set(std::move(finding.ranks));
    finding.hosts = hosts_of_ranks(run, finding.ranks);
    return finding;
}

}  // namespace

std::vector<Check> transfers_checks() {
    using enum Need;
    return {
        {.id = "transfer-failed",
         .needs = {binding},
         .explained_by = {"gpu-aware-off", "gpu-aware-unavailable", "gtl-rocm-mismatch"},
         .of_run = transfer_failed},
        {.id = "transfer-slow", .needs = {binding}, .explained_by = {"cores-shared"}, .of_run = transfer_slow},
    };
}

}  // namespace stepcheck
