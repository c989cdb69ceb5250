#include "train/grading.h"

#include "base/format.h"
#include "derive/gpu_aware.h"
#include "derive/resources.h"
#include "train/placement_goals.h"

namespace stepcheck {
namespace {

std::string too_few(int needed, int present, const char* noun) {
    return present >= needed ? "" : strfmt("it needs {}, and the node has {}", counted(needed, noun), present);
}

int smallest_package(const Hardware& hardware) {
    std::map<int, int> sizes;
    for (const Gpu& gpu : hardware.gpus) ++sizes[gpu.package];
    sizes.erase(-1);
    int smallest = count_of(hardware.gpus);
    for (const auto& [package, size] : sizes) smallest = std::min(smallest, size);
    return smallest;
}

/// Asks the planner, with the whole node to hand out, so that a job which holds too little is a miss and no misfit.
std::string lack_of_cores(const Aim& aim, const Hardware& hardware, const Site& site) {
    const std::optional<int> ranks = wanted_ranks(aim, hardware);
    if (!ranks || (!aim.cores && !aim.threads)) return "";
    Resources resources = whole_node_resources(hardware, site);
    if (aim.spares_first_cores) resources.cpus -= first_cores(hardware);
    const int cores = std::max(aim.cores.value_or(1), aim.threads.value_or(1));
    if (std::string lack = too_few(*ranks * cores, core_count(hardware, resources.cpus), "usable core"); !lack.empty())
        return lack;
    if (!aim.nearest || any(hardware.gpus, [](const Gpu& gpu) { return gpu.nearest_cpus.empty(); })) return "";
    const auto plan = make_plan(hardware, resources, {*ranks, cores, aim.gpus_per_rank.value_or(1)});
    if (plan && count_flaws(hardware, plan->ranks).off_l3 == 0) return "";
    return strfmt("it needs {} for each rank beside its GPU, and the node has fewer", counted(cores, "core"));
}

std::string lack_of_gpu_support(const NodeClass& node) {
    const GpuSupport support = gpu_support(node);
    if (support.status != GpuAware::no) return "";
    return strfmt("it needs an MPI that can be GPU-aware, and {} cannot: {}", support.mpi->title(), support.reason);
}

std::string misfit_of(const Exercise& exercise, const NodeClass& node, const Site& site) {
    const Hardware& hardware = node.hardware;
    if (hardware.cores.empty()) return "";  // The goals will say what is unknown.
    const Aim& aim = exercise.aim;
    const int gpus = count_of(hardware.gpus);
    const int share = aim.gpus_per_rank.value_or(1);
    const int least_gpus = std::max(exercise.needs.gpus, aim.shares_out_gpus() || aim.question ? share : 0);
    if (gpus < least_gpus) return too_few(least_gpus, gpus, "GPU");
    if (count_of(hardware.numa) < exercise.needs.numa_domains)
        return too_few(exercise.needs.numa_domains, count_of(hardware.numa), "NUMA domain");
    if (gpus % share != 0) return strfmt("the node's {} GPUs cannot be shared out {} to a rank", gpus, share);
    if (aim.one_package && smallest_package(hardware) < share)
        return strfmt("it needs packages of {} GCDs, and the node's have {}", share, smallest_package(hardware));
    if (const std::optional<int> ranks = wanted_ranks(aim, hardware);
        aim.question && ranks && aim.question->rank >= *ranks * aim.nodes) {
        return strfmt("it asks about rank {}, and the node has GPUs for {}", aim.question->rank,
                      counted(*ranks, "rank"));
    }
    const std::string lack = aim.gpu_aware ? lack_of_gpu_support(node) : "";
    return lack.empty() ? lack_of_cores(aim, hardware, site) : lack;
}

}  // namespace

bool Grade::passed() const {
    return misfit.empty() && all(results, [](const GoalResult& result) { return result.reached(); });
}

int Grade::exit_status() const {
    if (!misfit.empty()) return 2;
    return passed() ? 0 : 1;
}

Grade grade(const Exercise& exercise, Snapshot snapshot, const std::optional<std::string>& answer) {
    snapshot.site.muted.clear();  // What a site keeps quiet about may be the very subject of an exercise.
    if (exercise.aim.local_rank_device) snapshot.step.device = DeviceRule::local_rank;
    const Run run = derive_run(snapshot);
    Grade result;
    for (const NodeClass& node : run.classes) {
        const std::string misfit = misfit_of(exercise, node, run.site);
        if (!misfit.empty()) return {strfmt("{}: {}", node.hosts.front()->name, misfit), {}};
    }
    const Assessment assessment = judge(run);
    for (const Goal& goal : goals_of(exercise.aim))
        result.results.push_back({goal.statement, goal.judge({run, assessment, answer})});
    // Goals are judged on the ranks that answered, which proves nothing of the others.
    for (const char* const id : {"rank-silent", "launcher-mismatch"}) {
        if (const Finding* const finding = assessment.find(id))
            result.results.push_back({"all ranks start as one MPI job, and answer", finding->summary});
    }
    return result;
}

}  // namespace stepcheck
