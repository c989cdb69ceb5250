// How the ranks of a node share its GPUs, and whether they can reach each other's.

#include <map>

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/needs.h"
#include "derive/activity.h"
#include "derive/device_use.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "fix/action.h"
#include "model/library_kinds.h"
#include "model/mpi_kinds.h"
#include "model/rank.h"
#include "slurm/job_request.h"
#include "slurm/releases.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

using GpusOf = std::vector<int> (NodeClass::*)(int rank) const;

/// The ranks that have each distinct set of GPUs. Ranks that have none are left out.
std::map<std::vector<int>, std::vector<int>> ranks_by_gpus(const NodeClass& node, GpusOf gpus_of) {
    std::map<std::vector<int>, std::vector<int>> groups;
    for (int i = 0; i < count_of(node.ranks); ++i) groups[sorted_set((node.*gpus_of)(i))].push_back(i);
    groups.erase(std::vector<int>{});
    return groups;
}

std::string sharers_words(const NodeClass& node, const std::vector<int>& gcds, const std::vector<int>& ranks) {
    return strfmt("{} {} {}", numbered("rank", node.numbers_of(ranks)), agree(ranks.size(), "has", "share"),
                  gcd_words(node.hardware, gcds));
}

std::optional<Finding> idle_beside_shared(const NodeClass& node, GpusOf gpus_of, const char* verb) {
    Finding finding;
    std::vector<int> seen;
    for (const auto& [gcds, ranks] : ranks_by_gpus(node, gpus_of)) {
        append(seen, gcds);
        if (ranks.size() <= gcds.size()) continue;
        append(finding.ranks, ranks);
        if (finding.evidence.empty()) finding.evidence.push_back(sharers_words(node, gcds, ranks));
    }
    if (finding.ranks.empty()) return std::nullopt;
    seen = sorted_set(flattened<int>({seen, gcds_otherwise_busy(node)}));
    const std::vector<int> idle = without(node.resources.gcds, seen);
    // Slurm may give a count of the job's GPUs where nothing says which they are.
    const int count =
        std::max(count_of(idle),
                 std::min(node.layout.allocation.gpu_count.value_or(0), count_of(node.hardware.gpus)) - count_of(seen));
    if (count <= 0) return std::nullopt;
    finding.summary = strfmt("no rank {} {} of the job's {} GPUs on a node, while others are shared", verb, count,
                             count + count_of(seen));
    if (node.ranks.front().sighting && finding.ranks.size() == node.ranks.size() &&
        ranks_by_gpus(node, gpus_of).size() == 1 && node.used_by(0).size() == 1) {
        finding.summary = strfmt("the {} ranks of a node all use one GPU, and {} done nothing", node.ranks.size(),
                                 counted(count, "GPU") + agree(count, " has", " have"));
    }
    if (!idle.empty()) finding.evidence.push_back(strfmt("no rank {} {}", verb, gcd_words(node.hardware, idle)));
    finding.rebinding = Rebinding{};
    return finding;
}

/// Says how the ranks choose, where that is what the finding rests on.
Finding by_choice_of_device(Finding finding, const NodeClass& node) {
    if (node.use.is_assumed_for(finding.ranks)) finding.severity = Severity::note;
    if (node.use.devices[finding.ranks.front()]) finding.evidence.push_back(device_rule_words(node.use));
    return finding;
}

/// The program's call that takes the GPU of the local rank.
std::string choosing_call(const NodeClass& node) {
    if (!loaded_libraries(node, Role::torch).empty()) return "torch.cuda.set_device(local_rank)";
    return node.hardware.is_nvidias() ? "cudaSetDevice(local_rank)" : "hipSetDevice(local_rank)";
}

/// Where the ranks were seen to choose badly among the GPUs in sight, the program can mend that.
Finding with_programs_part(Finding finding, const Run& run, const NodeClass& node) {
    if (!run.is_observed() || !node.use.devices[finding.ranks.front()]) return by_choice_of_device(finding, node);
    if (node.use.rule == DeviceRule::local_rank && !node.use.is_irregular) {
        const std::optional<int> first = node.ranks.front().local_rank;
        if (!first || any(node.ranks, [&](const Rank& rank) { return rank.local_rank != first; }))
            return by_choice_of_device(finding, node);
        finding.evidence.push_back(strfmt("LOCAL_RANK is {} in all ranks of a node", *first));
        finding.actions = {{Verb::remark, "set LOCAL_RANK in each task, and not once in the job script"}};
        finding.rebinding.reset();
        return finding;
    }
    const std::string advice = strfmt("call {} before the program first uses a GPU", choosing_call(node));
    finding.evidence.push_back(node.use.is_irregular ? device_rule_words(node.use)
                                                     : "the program never chooses a device, or always the first");
    finding.actions = {{Verb::remark, advice}};
    finding.rebinding =
        node.use.is_irregular || run.is_spawned() ? std::nullopt : std::optional(Rebinding{.other_way = advice});
    return finding;
}

Verdict gpu_idle(const Run& run, const NodeClass& node) {
    const auto unseen = run.is_observed() ? std::nullopt : idle_beside_shared(node, &NodeClass::gcds_of, "sees");
    if (unseen) return *unseen;
    if (const auto unused = idle_beside_shared(node, &NodeClass::used_by, "uses"))
        return with_programs_part(*unused, run, node);
    return Passed{};
}

/// The ranks of all nodes keep their devices with so many GPUs, if they take the first ones of those that they see.
std::optional<int> gpus_that_suffice(const Run& run) {
    std::optional<int> most;
    for (const NodeClass& node : run.classes) {
        if (has(node.use.devices, std::nullopt) || node.resources.whole_node || !variable_of_wrapper(run, node).empty())
            return std::nullopt;
        const bool are_apart = ranks_by_gpus(node, &NodeClass::gcds_of).size() > 1;
        if (are_apart && (node.use.rule != DeviceRule::first || !gpu_binding(run.step).starts_with("per_task")))
            return std::nullopt;
        most = std::max(
            most, std::optional(are_apart ? count_of(node.ranks) : **std::ranges::max_element(node.use.devices) + 1));
    }
    return most;
}

/// A GPU is unused only once the program has had the time to come to it.
Verdict unused_so_far(const Run& run, const NodeClass& node, int asked) {
    const std::vector<int> used = gcds_otherwise_busy(node);
    if (count_of(used) >= asked || idle_beside_shared(node, &NodeClass::used_by, "")) return Passed{};
    if (age_of(node) < start_up_seconds && run.step.watch->exit_status != 0)
        return NotChecked{strfmt("a GPU counts as unused after {} min", start_up_seconds / 60)};
    const bool came_with_node = node.resources.whole_node && !run.step.variables.has("SLURM_GPUS_PER_NODE") &&
                                !run.step.variables.has("SLURM_GPUS");
    const std::vector<int> everyone = numbers_below(count_of(node.ranks));
    const std::vector<int> without_gpu = ranks_where(node, [&](int i) { return node.used_by(i).empty(); });
    Finding finding{.severity = came_with_node ? Severity::note : Severity::warning,
                    .summary = strfmt("the job pays for {} on a node, and has used {}", counted(asked, "GPU"),
                                      used.empty() ? "none" : std::to_string(used.size())),
                    .ranks = without_gpu.empty() ? everyone : without_gpu};
    if (const std::vector<int> idle = without(node.resources.gcds, used); !idle.empty())
        finding.evidence.push_back(strfmt("no process has a queue or memory on {}", gcd_words(node.hardware, idle)));
    std::string advice = strfmt("start one rank for each GPU, {} on a node, or ask for fewer GPUs", asked);
    if (!without_gpu.empty()) {
        const bool has_runtime = or_empty(node.ranks[without_gpu.front()].sighting->gpus).has_runtime;
        finding.evidence.push_back(strfmt(
            "{} {} not {}", numbered("rank", node.numbers_of(without_gpu)), agree(without_gpu.size(), "has", "have"),
            has_runtime ? "run anything on a GPU" : "started " + to_string(terms_of(node.hardware).runtime)));
        advice = "check that the program is built for GPUs and is told to use them, or ask for fewer GPUs";
    }
    finding.actions = {{Verb::remark, advice}};
    return finding;
}

Verdict gpu_unused(const Run& run, const NodeClass& node) {
    const int asked = std::min(node.layout.allocation.gpu_count.value_or(0), count_of(node.hardware.gpus));
    if (run.is_observed() && asked > 0) return unused_so_far(run, node, asked);
    if (asked == 0 || node.hardware.gpus.size() == 1 || !node.sees_gpus()) return NotApplicable{};
    const std::vector<int> everyone = numbers_below(count_of(node.ranks));
    const std::vector<int> used = sorted_set(flattened(mapped(everyone, [&](int i) { return node.used_by(i); })));
    const bool is_whole = node.resources.whole_node;
    const int held = is_whole ? count_of(node.hardware.gpus) : asked;
    if (count_of(used) >= held || idle_beside_shared(node, &NodeClass::used_by, "")) return Passed{};

    // The guides try a few ranks on a whole node, and one task with LOCAL_RANK may be the one that starts the others.
    const bool is_known = !node.use.basis.empty() && (node.ranks.size() > 1 || run.step.device);
    const bool is_waste = count_of(used) < asked && (node.use.any_chooses() ? is_known : !is_whole);
    Finding finding{.severity = is_waste ? Severity::warning : Severity::note,
                    .summary = strfmt("the job pays for {} GPUs on a node, and this step uses {}", held, used.size()),
                    .ranks = everyone};
    if (node.use.any_chooses()) finding.evidence.push_back(device_rule_words(node.use));
    const std::optional<int> enough =
        is_waste && run.step.launcher == Launcher::srun && run.has_even_nodes ? gpus_that_suffice(run) : std::nullopt;
    if (!enough || *enough >= asked) {
        finding.evidence.push_back(
            strfmt("start one rank for each GPU, {} on a node, or {}", held,
                   is_whole ? "ask for a part of a node where the site allows that" : "ask for fewer GPUs"));
        return finding;
    }
    finding.evidence.emplace_back("if the program is to use them all, start one rank for each GPU instead");
    finding.actions = asking_for_gpus(run.step, node.layout, *enough);
    finding.rebinding = Rebinding{.lack = Lack::cores, .gpus = enough};
    return finding;
}

Verdict gpu_shared_unevenly(const Run& run, const NodeClass& node) {
    const auto groups = ranks_by_gpus(node, &NodeClass::used_by);
    if (groups.empty() || any(groups, [](const auto& group) { return group.first.size() > 1; })) return NotApplicable{};
    const auto [least, most] =
        std::ranges::minmax_element(groups, {}, [](const auto& one) { return one.second.size(); });
    if (most->second.size() <= least->second.size() + 1) return Passed{};
    Finding finding{
        .summary = strfmt("one GPU has {} ranks while another has {}", most->second.size(), least->second.size()),
        .evidence = {strfmt("{}, and {}", sharers_words(node, most->first, most->second),
                            sharers_words(node, least->first, least->second))},
        .rebinding = Rebinding{}};
    for (const auto& [gcds, ranks] : groups) {
        if (ranks.size() > least->second.size() + 1) append(finding.ranks, ranks);
    }
    return with_programs_part(finding, run, node);
}

Verdict gpu_stray_context(const Run& /*run*/, const NodeClass& node) {
    const auto strays_of = [&](int i) { return or_empty(node.ranks[i].sighting->gpus).stray; };
    // One process may well keep a little on a second GPU, and ranks that copy to their neighbours each have another.
    const auto on_first = [&](int i) {
        return strays_of(i).size() == 1 && strays_of(i).front() == node.gcds_of(i).front();
    };
    const std::vector<int> ranks = ranks_where(node, on_first);
    if (ranks.size() * 2 < node.ranks.size()) return Passed{};
    return Finding{.severity = Severity::note,
                   .summary = strfmt("{} also {} a little memory on device 0", share_of_ranks(node, ranks),
                                     agree(ranks.size(), "holds", "hold")),
                   .evidence = {strfmt("rank {} works on {}, and has a queue on {} too", node.number_of(ranks.front()),
                                       gcd_words(node.hardware, node.used_by(ranks.front())),
                                       gcd_words(node.hardware, strays_of(ranks.front())))},
                   .actions = {{Verb::remark, strfmt("call {} before anything else uses a GPU", choosing_call(node))}},
                   .ranks = ranks};
}

/// What in this job passes GPU memory between the processes of a node, or "".
std::string ipc_user(const NodeClass& node) {
    const bool ipc_off = node.variables.text("MPICH_GPU_IPC_ENABLED") == "0" ||
                         node.variables.text("MPICH_SMP_SINGLE_COPY_MODE") == "NONE";
    const std::optional<App>& app = node.app;
    const bool without_mpi = app && app->is_known && !app->is_python && app->mpi_library.empty();
    if (cray_gpu_support_is_on(node.variables) && !ipc_off && !without_mpi)
        return "GPU-aware MPI (MPICH_GPU_SUPPORT_ENABLED=1)";
    return app && !app->rccl_library.empty() ? "RCCL" : "";
}

Verdict gpu_ipc_blocked(const Run& run, const NodeClass& node) {
    std::vector<int> in_use;
    for (int i = 0; i < count_of(node.ranks); ++i) append(in_use, node.gcds_of(i));
    in_use = sorted_set(in_use);
    const auto hidden_from = [&](int i) {
        return filtered(in_use, [&](int gcd) { return has(node.ranks[i].denied_gcds, gcd); });
    };
    const std::vector<int> ranks =
        ranks_where(node, [&](int i) { return !node.gcds_of(i).empty() && !hidden_from(i).empty(); });
    if (ranks.empty()) return passed_unless(first_gap({Need::all_ranks, Need::seen_gpus}, node));
    const std::string user = ipc_user(node);
    Finding finding{
        .severity = user.empty() ? Severity::note : Severity::warning,
        .summary = "device cgroups hide the ranks' GPUs from each other, so they cannot share GPU memory",
        .evidence = {strfmt("rank {} has {}, and cannot open {}", node.number_of(ranks.front()),
                            gcd_words(node.hardware, node.gcds_of(ranks.front())),
                            gcd_words(node.hardware, hidden_from(ranks.front()))),
                     user.empty() ? "this matters only to GPU-aware MPI and RCCL" : user + " needs that within a node"},
        .ranks = ranks,
        .rebinding = Rebinding{}};
    if (run.step.slurm && has_task_sharing(*run.step.slurm)) {
        finding.evidence.emplace_back(
            "--gres-flags=allow-task-sharing on your srun line also lifts it, but may change which GPU a rank gets");
    }
    return finding;
}

}  // namespace

std::vector<Check> gpu_sharing_checks() {
    using enum Need;
    return {
        {"gpu-idle",
         gpu_idle,
         {binding, several_gpus, several_ranks, all_ranks, topology, seen_gpus},
         {"visible-devices-stacked", "visible-devices-invalid", "local-rank-wrong"}},
        {"gpu-unused",
         gpu_unused,
         {binding, probing, a_gpu, all_ranks, topology, seen_gpus},
         {"visible-devices-stacked", "visible-devices-invalid", "gpu-none-visible", "local-rank-wrong", "srun-missing",
          "torchrun-repeated"}},
        {"gpu-shared-unevenly",
         gpu_shared_unevenly,
         {binding, several_gpus, several_ranks, all_ranks, topology, seen_gpus},
         {"gpu-idle"}},
        {"gpu-stray-context", gpu_stray_context, {watching, several_gpus, several_ranks, seen_gpus}},
        {"gpu-ipc-blocked", gpu_ipc_blocked, {binding, several_gpus, several_ranks}},
    };
}

}  // namespace stepcheck
