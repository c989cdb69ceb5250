// Workers that crashed or hung, and ranks that were never heard from.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/absentees.h"
#include "fix/action.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

/// The first few lines that say something. Open MPI draws boxes of dashes around its messages.
std::vector<std::string> last_words(const WorkerFailure& failure) {
    constexpr std::size_t most_lines = 4;
    std::vector<std::string> lines;
    for (const std::string& line : split(failure.output, '\n')) {
        if (line.find_first_not_of("-* \t\r") == std::string::npos || lines.size() == most_lines) continue;
        lines.push_back("| " + shorten(trim(line), 200));
    }
    return lines;
}

/// The findings that can have brought a worker of this rank down.
Ids causes_of(const NodeClass& node, int i, const WorkerFailure& failure) {
    Ids causes;
    if (failure.timed_out) return causes;
    if (failure.is_of_runtime()) {
        const auto has_blank_entry = [](const Filter& filter) {
            return !filter.offered.empty() && !filter.dropped.empty() &&
                   filter.dropped[0].why == DroppedEntry::Why::blank;
        };
        if (any(node.traces[i].filters, has_blank_entry)) causes.emplace_back("visible-devices-invalid");
        causes.emplace_back("rocm-mixed");
    } else if (failure.worker == WorkerKind::mpi) {
        const std::string output = to_lower(failure.output);
        if (!node.ranks[i].mpi.world_size) causes.emplace_back("launcher-mismatch");
        if (contains(output, "gtl")) causes.emplace_back("gtl-not-linked");
        if (contains(output, "gtl") || contains(output, "libamdhip64")) causes.emplace_back("gtl-rocm-mismatch");
        if (contains(output, "nic_policy")) causes.emplace_back("nic-policy-aborts");
    }
    return causes;
}

bool crashed_as_others_started(const Run& run, const NodeClass& node, const WorkerFailure& failure) {
    const auto has_started = [](const Rank& rank) { return rank.mpi.world_size.has_value(); };
    return failure.worker == WorkerKind::mpi && contains(failure.how, "Segmentation fault") && run.step.nodes > 1 &&
           run.step.variables.text("SLURM_MPI_TYPE").starts_with("pmix") && any(node.ranks, has_started) &&
           !all(node.ranks, has_started);
}

void add_advice(Finding& finding, const Run& run, const NodeClass& node, const WorkerFailure& failure) {
    if (failure.is_waiting_for_others()) {
        finding.evidence.emplace_back(
            "MPI_Init waits for every rank, so the cause may be on another node; --no-mpi checks each node alone");
    } else if (failure.timed_out && (failure.is_of_runtime() || failure.worker == WorkerKind::smi)) {
        finding.evidence.emplace_back("a GPU or its driver may be wedged, which takes an administrator");
        if (node.hosts.size() * 2 <= static_cast<std::size_t>(run.step.nodes))
            finding.actions = excluding(run.step, node.host_names());
    } else if (failure.worker == WorkerKind::image) {
        finding.evidence.emplace_back(contains(failure.output, "GLIBC_")
                                          ? "the image's C library is older than the one that stepcheck was built with"
                                          : "--image runs 'exec IMAGE' with the APPTAINER_ or SINGULARITY_ variables "
                                            "that are set, and no other option");
    } else if (crashed_as_others_started(run, node, failure)) {
        finding.evidence.emplace_back(
            "Slurm's PMIx can let ranks leave MPI_Init early, and their messages then crash a slower one; this is "
            "rare, so run again");
        finding.actions = {{Verb::set, "SLURM_PMIX_FENCE", "ring"}};
    } else if (failure.worker == WorkerKind::mpi) {
        finding.evidence.emplace_back(
            "MPI starts only once in a task; if another program there has used it, give --no-mpi");
    } else if (failure.timed_out && failure.worker == WorkerKind::software) {
        finding.evidence.emplace_back(
            "a directory that PATH, LD_LIBRARY_PATH or another variable names may be on a file system that does not "
            "answer");
    }
}

Finding failure_finding(const Run& run, const NodeClass& node, int rank, const WorkerFailure& failure) {
    Finding finding{.severity = Severity::error,
                    .summary = strfmt("the {} worker {}", failure.worker, failure.how),
                    .evidence = {strfmt("first in rank {} on {}", node.number_of(rank), node.hosts.front()->name)},
                    .possible_causes = causes_of(node, rank, failure),
                    .is_contagious = failure.is_waiting_for_others()};
    append(finding.evidence, last_words(failure));
    add_advice(finding, run, node, failure);
    return finding;
}

/// One part for each way of failing.
Findings failures_of(const Run& run, const NodeClass& node, bool of_those_waiting) {
    Findings findings;
    for (int i = 0; i < count_of(node.ranks); ++i) {
        for (const WorkerFailure& failure : node.ranks[i].failures) {
            if (failure.is_waiting_for_others() != of_those_waiting) continue;
            const Finding own = failure_finding(run, node, i, failure);
            auto alike = std::find_if(findings.begin(), findings.end(), [&](const Finding& other) {
                return other.summary == own.summary && other.possible_causes == own.possible_causes;
            });
            // A dead file system also stops the workers that load libraries from it, so it leads.
            const bool leads = failure.worker == WorkerKind::software && failure.timed_out;
            if (alike == findings.end()) alike = findings.insert(leads ? findings.begin() : findings.end(), own);
            alike->ranks.push_back(i);
        }
    }
    return findings;
}

/// Those that only wait are named if nobody else is.
Verdict probe_failed(const Run& run, const NodeClass& node) {
    const Findings findings = failures_of(run, node, false);
    return findings.empty() && node.complete() ? failures_of(run, node, true) : findings;
}

Verdict rank_silent(const Run& run) {
    if (run.step.size < 2) return NotApplicable{};
    const Absentees absent = find_absentees(run);
    if (absent.count == 0) return Passed{};
    return Finding{
        .severity = Severity::error,
        .summary = strfmt("{} never answered", counted(absent.count, "rank")),
        .evidence = {"a rank was killed, a node is not responding, or the step runs another program in those ranks"},
        .ranks = absent.ranks,
        .hosts = absent.hosts};
}

}  // namespace

std::vector<Check> probes_checks() {
    using enum Need;
    return {
        {.id = "rank-silent", .needs = {binding}, .of_run = rank_silent},
        {"probe-failed",
         probe_failed,
         {probing},
         {"launcher-mismatch", "gtl-not-linked", "gtl-rocm-mismatch", "nic-policy-aborts", "visible-devices-invalid",
          "rocm-mixed"}},
    };
}

}  // namespace stepcheck
