#include "train/goals.h"

#include "base/format.h"
#include "check/needs.h"
#include "train/placement_goals.h"
#include "train/questions.h"
#include "train/software_goals.h"

namespace stepcheck {
namespace {

using NodeJudge = Shortfall (*)(const Aim& aim, const NodeClass& node);

/// The first shortfall of any kind of node.
Shortfall judge_all_nodes(const Aim& aim, const Run& run, NodeJudge judge) {
    for (const NodeClass& node : run.classes) {
        if (const auto gap = first_gap({Need::all_ranks, Need::topology}, node)) return unknown(gap->reason);
        if (Shortfall shortfall = judge(aim, node); shortfall != "") return shortfall;
    }
    return "";
}

Shortfall judge_node_count(int wanted, const Run& run) {
    const int nodes = std::max(run.step.nodes, count_of(run.snapshot.hosts));
    return nodes >= wanted ? "" : "it has " + counted(nodes, "node");
}

/// Only a finding's summary is told: its evidence and its fix give the answer away.
Shortfall judge_absence(const std::string& id, const Assessment& assessment) {
    if (const Finding* const finding = assessment.find(id)) return finding->summary;
    if (has(assessment.passed, id)) return "";
    if (const Skipped* const skipped = find_by(assessment.not_checked, &Skipped::id, id))
        return unknown(skipped->reason);
    const Finding* const cause = find_where(assessment.findings, [&](const Finding& finding) {
        return find_by(finding.consequences, &Consequence::id, id);
    });
    return cause != nullptr ? cause->summary : "";
}

std::string rank_count_words(const Aim& aim) {
    if (aim.ranks) return strfmt("each node has {}", counted(*aim.ranks, "rank"));
    const int gcds = aim.gpus_per_rank.value_or(1);
    return strfmt("there {} {} for {}", aim.ranks_per_gpu > 1 ? "are" : "is",
                  counted(aim.ranks_per_gpu.value_or(1), "rank"),
                  gcds == 1 ? "each GCD" : strfmt("every {} GCDs", gcds));
}

std::string gpu_share_words(const Aim& aim) {
    return strfmt("each rank sees just {}, and each GCD is seen by just {}",
                  counted(aim.gpus_per_rank.value_or(1), "GCD"), counted(aim.ranks_per_gpu.value_or(1), "rank"));
}

}  // namespace

std::vector<Goal> goals_of(const Aim& aim) {
    std::vector<Goal> goals;
    const auto add = [&](const std::string& statement, NodeJudge judge) {
        goals.push_back(
            {statement, [&aim, judge](const Attempt& attempt) { return judge_all_nodes(aim, attempt.run, judge); }});
    };
    if (aim.nodes > 1) {
        goals.push_back({strfmt("the step has at least {} nodes", aim.nodes),
                         [&aim](const Attempt& attempt) { return judge_node_count(aim.nodes, attempt.run); }});
    }
    if (aim.watched) {
        goals.push_back({"the program itself was watched", [](const Attempt& attempt) -> Shortfall {
                             return attempt.run.is_observed() ? "" : "this is a step that ran in its place";
                         }});
    }
    if (aim.under_torchrun) {
        goals.push_back({"torchrun starts the ranks", [](const Attempt& attempt) -> Shortfall {
                             return attempt.run.step.launcher == Launcher::torchrun ? "" : "it does not";
                         }});
    }
    if (aim.in_image)
        add("the ranks are inside an image",
            [](const Aim&, const NodeClass& node) -> Shortfall { return node.image ? "" : "they are on the host"; });
    if (aim.ranks || aim.shares_out_gpus()) add(rank_count_words(aim), judge_rank_count);
    if (aim.consecutive_ranks) add("the ranks of each node have consecutive numbers", judge_rank_order);
    if (aim.cores)
        add(strfmt("each rank has at least {}, and shares none", counted(*aim.cores, "core")), judge_own_cores);
    if (aim.spares_first_cores) add("no rank runs on the first core of an L3 group", judge_first_cores);
    if (aim.threads)
        add(strfmt("each rank has {}, each pinned to a core of its own", counted(*aim.threads, "OpenMP thread")),
            judge_threads);
    if (aim.local_rank_device)
        add("each rank has a device numbered like its local rank, and no GCD is used twice", judge_local_devices);
    if (aim.shares_out_gpus() && !aim.local_rank_device) add(gpu_share_words(aim), judge_gpu_shares);
    if (aim.one_package) add("the GCDs of a rank are in one package", judge_packages);
    if (aim.gpus_in_rank_order) add("a node's ranks have its GCDs in order, from GCD 0 up", judge_gpu_order);
    if (aim.nearest) add("each rank runs on the cores that its GPU is wired to", judge_nearness);
    if (aim.rocm_path) {
        add("ROCM_PATH leads to a ROCm on the compute node", judge_rocm_path);
        add("no variable points into a ROCm that the node lacks", judge_stale_paths);
    }
    if (aim.gpu_aware) {
        add("MPI's support for GPU memory is switched on", judge_gpu_switch);
        add("the program has the part of MPI that moves GPU memory", judge_gpu_transport);
    }
    for (const auto& [id, statement] : aim.without) {
        goals.push_back(
            {statement, [id = id](const Attempt& attempt) { return judge_absence(id, attempt.assessment); }});
    }
    if (aim.question) goals.push_back(question_goal(*aim.question));
    return goals;
}

}  // namespace stepcheck
