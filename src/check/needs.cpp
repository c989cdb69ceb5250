#include "check/needs.h"

#include "base/format.h"
#include "derive/activity.h"

namespace stepcheck {
namespace {

/// The others are about what keeps a program from starting, or need what cannot be seen from outside.
const Ids checks_of_running_programs{
    "cores-shared",        "gpu-far-from-cores", "gpu-idle",           "gpu-other-l3",           "gpu-shared-unevenly",
    "gpu-stray-context",   "gpu-unused",         "gtl-not-linked",     "rank-straddles-domains", "ranks-unbound",
    "rccl-plugin-missing", "rocm-mixed",         "threads-exceed-cpus"};

/// The others need the node itself, or its software.
const Ids checks_of_predicted_steps{"cores-shared",
                                    "cpus-per-task-not-inherited",
                                    "device-out-of-range",
                                    "gpu-far-from-cores",
                                    "gpu-idle",
                                    "gpu-none-visible",
                                    "gpu-other-l3",
                                    "gpu-shared-unevenly",
                                    "gpu-unused",
                                    "local-rank-wrong",
                                    "one-core-for-many-gpus",
                                    "rank-straddles-domains",
                                    "ranks-unbound",
                                    "threads-exceed-cpus",
                                    "torchrun-repeated",
                                    "visible-devices-invalid",
                                    "visible-devices-stacked"};

bool applies(Need need, const Run& run, const NodeClass& node) {
    switch (need) {
        case Need::binding: return !run.is_shell();
        case Need::probing: return !run.is_plan();
        case Need::watching: return run.is_observed();
        case Need::shell: return run.is_shell();
        case Need::building: return run.is_shell() && node.software.side != Side::compute;
        case Need::running: return node.software.side != Side::login || run.classes.size() == 1;
        case Need::launcher: return run.step.launcher != Launcher::none;
        case Need::srun: return run.step.launcher == Launcher::srun;
        case Need::several_ranks: return std::max(count_of(node.ranks), node.layout.expected_ranks) > 1;
        case Need::a_gpu: return !node.hardware.gpus.empty();
        case Need::several_gpus: return node.hardware.gpus.size() > 1;
        case Need::program: return node.app.has_value();
        default: return need < Need::variables || !run.is_plan();
    }
}

std::optional<Unknown> gap(Need need, const NodeClass& node) {
    const auto unless = [](bool is_known, const char* why) {
        return is_known ? std::nullopt : std::optional(Unknown{why});
    };
    const auto has_team = [](const Rank& rank) { return rank.team.has_value(); };
    const auto in = [](const auto& fact) { return fact ? std::nullopt : std::optional(fact.error()); };
    switch (need) {
        case Need::all_ranks: return unless(node.complete(), "some ranks of the node did not answer");
        case Need::topology:
            return unless(!node.hardware.cores.empty(), "the node's topology could not be read from /sys");
        case Need::seen_gpus: return node.gap_in_gpus();
        case Need::teams: return in(std::ranges::min_element(node.ranks, {}, has_team)->team);
        case Need::linkage: return node.app ? in(node.app->linkage) : std::nullopt;
        case Need::variables: return in(node.software.variables);
        case Need::kernel: return in(node.software.kernel);
        case Need::rocm: return in(node.software.rocm);
        case Need::modules: return in(node.software.modules);
        case Need::locales: return in(node.software.bad_locales);
        case Need::frameworks: return in(node.software.frameworks);
        case Need::mpi: return in(node.software.mpi);
        case Need::toolchain: return in(node.software.toolchain);
        case Need::module_files: return in(node.software.module_files);
        case Need::scheduler: return in(node.software.scheduler);
        default: return std::nullopt;
    }
}

}  // namespace

bool applies(const Check& check, const Run& run, const NodeClass& node) {
    if (run.is_observed() && !has(checks_of_running_programs, check.id)) return false;
    if (run.is_predicted() && !has(checks_of_predicted_steps, check.id)) return false;
    return all(check.needs, [&](Need need) { return applies(need, run, node); });
}

std::optional<Unknown> first_gap(const std::vector<Need>& needs, const NodeClass& node) {
    if (node.hosts.front()->activity && is_starting(node))
        return Unknown{strfmt("not all ranks have begun to work; they are judged once they have, or after {} min",
                              start_up_seconds / 60)};
    for (const Need need : needs) {
        if (std::optional<Unknown> why = gap(need, node)) return why;
    }
    return std::nullopt;
}

}  // namespace stepcheck
