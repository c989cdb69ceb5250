#include "plan/remedy.h"

#include "derive/resources.h"
#include "plan/replan.h"
#include "slurm/job_request.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Only the cores move, so that the user's wrapper can stay.
std::optional<Plan> around_present_gpus(const NodeClass& node, std::optional<int> threads) {
    const auto present = mapped(placements_of(node), [](const Placement& rank) { return rank.gcds; });
    Resources resources = node.resources;
    resources.gcds = sorted_set(flattened(present));
    const std::optional<Plan> plan = resources.gcds.empty() ? std::nullopt : replan(node, resources, threads);
    return plan ? with_gpus_in_order(*plan, present) : std::nullopt;
}

/// An srun that makes its own job gets a whole node most simply by a -c that covers it, if the ranks can use that.
std::optional<Plan> on_whole_node(const Run& run, const NodeClass& node, const Resources& whole,
                                  std::optional<int> threads) {
    const int share = whole.cores / count_of(node.ranks);
    if (run.step.made_own_allocation && whole.exact && whole.cores % count_of(node.ranks) == 0 && share >= threads) {
        std::optional<Plan> wide = replan(node, whole, share);
        const Flaws flaws = wide ? count_flaws(node.hardware, wide->ranks) : Flaws{};
        if (wide && wide->request.threads == share && flaws.far + flaws.straddling_numa == 0) return wide;
    }
    return replan(node, whole, threads);
}

/// The cores are Slurm's to choose: those that the job holds and its step does not show, or else more.
std::optional<Remedy> with_slurms_cores(const Run& run, const NodeClass& node, std::optional<int> threads) {
    Resources resources = resources_of_larger_job(run, node);
    resources.exact = resources.whole_node = false;
    const int each =
        std::max({threads, least_threads(node), cpus_per_task(node.ranks[0].variables), std::optional(1)}).value_or(1);
    const bool has_enough = each * count_of(node.ranks) <= node.resources.cores;
    // The count would hold for every node. Only a job that asks for more is spread over its nodes anew.
    if (has_enough && count_of(node.ranks) < run.most_ranks) return std::nullopt;
    const int nodes = std::max(run.step.nodes, 1);
    const int fullest = has_enough || run.has_even_nodes ? count_of(node.ranks) : (run.step.size + nodes - 1) / nodes;
    if (each * fullest > resources.cores) return std::nullopt;
    const int ranks = std::min(count_of(node.ranks), resources.cores / each);
    std::optional<Plan> plan = replan(node, resources, each, ranks);
    if (!plan || plan->request.uses_siblings || plan->request.threads < each) return std::nullopt;
    plan->request.threads = each;
    return Remedy{*plan, resources, has_enough ? Remedy::Job::same : Remedy::Job::more_cores, false};
}

}  // namespace

std::vector<Remedy> find_remedies(const Run& run, const NodeClass& node, const Wishes& wishes) {
    std::vector<Remedy> remedies;
    const auto add = [&](const std::optional<Plan>& plan, const Resources& resources, Remedy::Job job) {
        if (plan) remedies.push_back({*plan, resources, job});
    };
    const Resources& own = node.resources;
    if (own.whole_node && !wishes.deals_gpus && !node.use.any_chooses() && !variable_of_wrapper(run, node).empty())
        add(around_present_gpus(node, wishes.threads), own, Remedy::Job::same);
    add(replan(node, own, wishes.threads), own, Remedy::Job::same);

    if (!own.whole_node && request_can_change(run.step, node.layout)) {
        if (!wishes.gpus && run.has_even_nodes && !own.gcds.empty() &&
            node.layout.allocation.gpu_count == count_of(node.hardware.gpus)) {
            const Resources whole = resources_of_larger_job(run, node);
            add(on_whole_node(run, node, whole, wishes.threads), whole, Remedy::Job::whole_node);
        }
        if (const auto remedy = with_slurms_cores(run, node, wishes.threads)) remedies.push_back(*remedy);
    }
    for (Remedy& remedy : remedies) {
        remedy.takes_threads_away = remedy.plan.request.threads < least_threads(node);
        remedy.takes_cores_away = remedy.plan.request.uses_siblings && has_one_thread_a_core(run.step);
        remedy.gpus = wishes.gpus;
    }
    return remedies;
}

}  // namespace stepcheck
