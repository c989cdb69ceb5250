// The NIC that Cray MPICH will give each rank, by MPICH_OFI_NIC_POLICY.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/needs.h"
#include "derive/locality.h"
#include "derive/mpi_identity.h"
#include "derive/terms.h"

namespace stepcheck {
namespace {

/// The policy in force, or "" where none matters: Cray MPICH opens no NIC in a job of one node.
std::string nic_policy_of(const Run& run, const NodeClass& node) {
    const bool one_node =
        run.step.nodes == 1 || (run.step.nodes == 0 && run.step.whole_job && run.snapshot.hosts.size() == 1);
    if (one_node || run.step.launcher == Launcher::torchrun || node.hardware.nics.size() < 2 || !uses_cray_mpich(node))
        return "";
    return node.variables.get(nic_policy_variable).value_or(run.site.nic_policy);
}

std::string policy_words(const Run& run, const NodeClass& node, const std::string& policy) {
    return node.variables.has(nic_policy_variable)
               ? strfmt("{}={}", nic_policy_variable, policy)
               : strfmt("{} is unset, which means {} at {}", nic_policy_variable, policy, run.site.title);
}

/// Whether the worker's own MPI_Init aborted under the job's policy. Nothing where it did not try that.
std::optional<bool> aborted_in_worker(const NodeClass& node) {
    const auto blames_policy = [](const WorkerFailure& failure) { return contains(failure.output, "NIC_POLICY"); };
    if (any(node.ranks, [&](const Rank& rank) { return any(rank.failures, blames_policy); })) return true;
    const auto has_started = [](const Rank& rank) {
        return rank.mpi.world_size && !rank.mpi.overrides.has(nic_policy_variable);
    };
    return worker_has_jobs_mpi(node) && all(node.ranks, has_started) ? std::optional(false) : std::nullopt;
}

Verdict numa_policy_aborts(const Run& run, const NodeClass& node) {
    const auto domains_of = [&](int i) { return numa_domains_of(node.hardware, node.ranks[i].cpus); };
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return domains_of(i).size() > 1; });
    if (ranks.empty()) return Passed{};
    // One wide task on each node is how torchrun is started, and that uses no MPI.
    const bool may_use_no_mpi = node.ranks.size() == 1 && !node.app;
    // A site may make the policy its default by exporting the variable, and then it does not hold where that is unset.
    const bool is_certain = node.variables.has(nic_policy_variable) || aborted_in_worker(node) == true;
    return Finding{
        .severity = is_certain && !may_use_no_mpi ? Severity::error : Severity::note,
        .summary = strfmt("MPI_Init {} abort: the NUMA policy for NICs needs each rank within one NUMA domain",
                          is_certain ? "will" : "may"),
        .evidence = {policy_words(run, node, "NUMA"),
                     strfmt("rank {} may run in NUMA domains {}", node.number_of(ranks.front()),
                            number_ranges(domains_of(ranks.front())))},
        .actions = {{Verb::set, nic_policy_variable, "BLOCK"}},
        .ranks = ranks};
}

/// Cray does not document this abort. It is known from one job's log.
Verdict gpu_policy_aborts(const Run& run, const NodeClass& node) {
    const std::vector<int> ranks = ranks_where(node, [&](int i) { return node.gpus[i] && node.gpus[i]->empty(); });
    if (ranks.empty()) return passed_unless(node.gap_in_gpus());
    return Finding{
        .severity = aborted_in_worker(node) == true ? Severity::error : Severity::warning,
        .summary = "MPI_Init may abort: the GPU policy for NICs needs a GPU in each rank",
        .evidence = {policy_words(run, node, "GPU"), strfmt("rank {} sees no GPU", node.number_of(ranks.front()))},
        .actions = {{Verb::set, nic_policy_variable, "BLOCK"}},
        .ranks = ranks};
}

Verdict nic_policy_aborts(const Run& run, const NodeClass& node) {
    const std::string policy = nic_policy_of(run, node);
    if (policy != "NUMA" && policy != "GPU") return NotApplicable{};
    if (aborted_in_worker(node) == false) return Passed{};
    return policy == "NUMA" ? numa_policy_aborts(run, node) : gpu_policy_aborts(run, node);
}

Verdict nic_far(const Run& run, const NodeClass& node) {
    const std::string policy = nic_policy_of(run, node);
    if (policy.empty() || policy == "USER") return NotApplicable{};
    if (policy == "GPU" && any(node.gpus, [](const auto& gpus) { return !gpus || gpus->empty(); }))
        return NotApplicable{};
    if (policy != "BLOCK" && policy != "ROUND-ROBIN") return Passed{};
    if (const auto gap = first_gap({Need::all_ranks}, node)) return *gap;
    const Hardware& hardware = node.hardware;
    const int nics = count_of(hardware.nics);
    const int local_size = count_of(node.ranks);
    // How BLOCK deals ranks that do not divide evenly is not documented.
    if (policy == "BLOCK" && local_size % nics != 0)
        return NotChecked{"the ranks of a node do not divide evenly over its NICs"};
    const auto nic_of = [&](int i) -> const Nic& {
        return hardware.nics[policy == "BLOCK" ? i / (local_size / nics) : i % nics];
    };
    const std::vector<int> ranks = ranks_where(node, [&](int i) {
        const CpuSet& cpus = node.ranks[i].cpus;
        const auto is_near = [&](const Nic& nic) { return whole_domains(hardware, nic.nearest_cpus).contains(cpus); };
        return !is_near(nic_of(i)) && any(hardware.nics, is_near);
    });
    if (ranks.empty()) return Passed{};
    const bool gpu_aware = cray_gpu_support_is_on(node.variables);
    const bool all_confined =
        all(node.ranks, [&](const Rank& rank) { return numa_domains_of(hardware, rank.cpus).size() == 1; });
    const int example = ranks.front();
    Finding finding{
        .severity = gpu_aware ? Severity::warning : Severity::note,
        .summary = strfmt("{} will use a NIC in another NUMA domain", share_of_ranks(node, ranks)),
        .evidence = {policy_words(run, node, policy),
                     strfmt("rank {} runs in NUMA domain {} and gets {}, which is in {}", node.number_of(example),
                            number_ranges(numa_domains_of(hardware, node.ranks[example].cpus)), nic_of(example).name,
                            number_ranges(numa_domains_of(hardware, nic_of(example).nearest_cpus)))},
        .ranks = ranks};
    if (gpu_aware || all_confined) finding.actions = {{Verb::set, nic_policy_variable, gpu_aware ? "GPU" : "NUMA"}};
    return finding;
}

}  // namespace

std::vector<Check> nics_checks() {
    using enum Need;
    return {
        {"nic-policy-aborts", nic_policy_aborts, {binding, variables, mpi}},
        {"nic-far", nic_far, {binding, variables, mpi}},
    };
}

}  // namespace stepcheck
