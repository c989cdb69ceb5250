#include "check/wording.h"

#include "base/format.h"
#include "base/host_list.h"
#include "derive/locality.h"

namespace stepcheck {

std::string core_words(const Hardware& hardware, const CpuSet& cpus) {
    constexpr std::size_t longest_list = 30;
    const std::vector<int> cores = cores_of(hardware, cpus);
    const std::string list = number_ranges(cores);
    if (list.size() > longest_list) return strfmt("{} cores from {} to {}", cores.size(), cores.front(), cores.back());
    return (cores.size() == 1 ? "core " : "cores ") + list;
}

std::string share_of_ranks(const NodeClass& node, const std::vector<int>& positions) {
    const std::string where = node.hosts.size() == 1 ? "on " + node.hosts.front()->name : "on each node";
    if (node.ranks.size() == 1) return "the rank " + where;
    return strfmt("{} of {} ranks {}", positions.size(), node.ranks.size(), where);
}

std::vector<Trace> traces_of(const NodeClass& node) {
    return mapped(node.ranks, [&](const Rank& rank) { return trace_visibility(node.hardware, rank); });
}

bool set_in_shell(const Run& run, const NodeClass& node, const Filter& filter) {
    const bool slurm_sets_it = run.step.launcher == Launcher::srun && node.layout.allocation.gpu_count > 0 &&
                               filter.variable != "HIP_VISIBLE_DEVICES";
    return !slurm_sets_it && run.step.launcher != Launcher::flux &&
           all(node.ranks, [&](const Rank& rank) { return rank.variables.get(filter.variable) == filter.value; });
}

std::string exclusion_fix(const Run& run, const std::vector<std::string>& hosts) {
    return run.step.launcher == Launcher::srun ? "#SBATCH --exclude=" + shell_word(fold_host_list(hosts)) : "";
}

std::optional<NotChecked> lacks_topology(const NodeClass& node) {
    if (!node.hardware.cores.empty()) return std::nullopt;
    return NotChecked{{"the node's topology could not be read from /sys"}};
}

std::optional<NotChecked> lacks_ranks(const NodeClass& node) {
    if (!node.complete()) return NotChecked{{"some ranks of the node did not answer"}};
    return lacks_topology(node);
}

std::optional<NotChecked> lacks_gpus(const NodeClass& node) {
    for (const auto& gpus : node.gpus) {
        if (!gpus) return NotChecked{gpus.error()};
        if (any(*gpus, [](const SeenGpu& gpu) { return gpu.gcd < 0; })) {
            return NotChecked{{"the runtime returned a GPU that the node's topology does not have"}};
        }
    }
    return std::nullopt;
}

NotChecked software_unknown() { return {{"the software probe did not answer"}}; }

}  // namespace stepcheck
