#pragma once

#include <memory>
#include <string>
#include <vector>

#include "derive/visibility.h"
#include "model/snapshot.h"

namespace stepcheck {

/// A GPU that a rank's runtime returned. Its position in the rank's list is its HIP index.
struct SeenGpu {
    int gcd = -1;  ///< -1 where the node's description has no such GPU.
    PciAddress pci;
};

/// What a binding may use of one node.
struct Resources {
    CpuSet cpus;
    CpuSet spare;  ///< Granted to the job although the site usually reserves them. Used only where nothing else fits.
    std::vector<int> gcds;
    bool exact = true;        ///< False where Slurm gave only a count, so that `cpus` must not be written into masks.
    bool whole_node = false;  ///< Apart from reserved cores.
    int cores = 0;            ///< How many the job holds. Where `exact` is false, that can be more than `cpus` has.
};

/// Which of the GPUs that they see the ranks of a node will use.
struct DeviceUse {
    DeviceRule rule = DeviceRule::local_rank;
    std::string basis{};                        ///< What shows that rule, as a clause. Empty where it is assumed.
    std::vector<std::optional<int>> devices{};  ///< For each rank that takes one of several, its index.

    bool is_irregular = false;  ///< The ranks were seen to follow neither rule.

    bool any_chooses() const {
        return any(devices, [](const auto& device) { return device.has_value(); });
    }
    /// Whether what is said of these ranks rests on the assumption alone.
    bool is_assumed_for(const std::vector<int>& ranks) const {
        return basis.empty() && all(ranks, [&](int rank) { return devices[rank].has_value(); });
    }
};

/// Nodes that are alike: a layout with its hardware and software, and the hosts that have it.
struct NodeClass {
    const Hardware& hardware;
    const Software& software;
    const Layout& layout;
    std::vector<const Host*> hosts;  ///< Never empty, and in rank order.
    std::shared_ptr<const std::vector<Trace>> shared_traces;
    /// For each rank, the runtime's devices joined to the node's GPUs.
    std::vector<Fact<std::vector<SeenGpu>>> gpus{};
    Resources resources{};  ///< What the job holds of the node, which may be more than its step uses.
    DeviceUse use{};

    const std::vector<Rank>& ranks = layout.ranks;
    const std::vector<Trace>& traces = *shared_traces;  ///< For each rank.
    const std::optional<App>& app = software.app;
    const std::optional<Image>& image = software.image;
    // A section that is not known reads as empty here, so a check names those that it reads among its needs.
    const Environment& variables = or_empty(software.variables);
    const Kernel& kernel = or_empty(software.kernel);
    const Rocm& rocm = or_empty(software.rocm);
    const std::vector<Module>& modules = or_empty(software.modules);
    const std::vector<Module>& rocm_modules = or_empty(software.rocm_modules);
    const Frameworks& frameworks = or_empty(software.frameworks);
    const MpiSetup& mpi = or_empty(software.mpi);
    const Toolchain& toolchain = or_empty(software.toolchain);
    const ModuleFiles& module_files = or_empty(software.module_files);
    const Scheduler& scheduler = or_empty(software.scheduler);

    /// The GCDs that a rank sees, in HIP's order. None where that is unknown.
    std::vector<int> gcds_of(int rank) const;
    /// Those that it uses, or is taken to use.
    std::vector<int> used_by(int rank) const;
    bool sees_gpus() const {
        return any(gpus, [](const auto& seen) { return !or_empty(seen).empty(); });
    }
    /// A rank's number on the first host, for examples.
    int number_of(int rank) const { return hosts.front()->ranks[rank]; }
    std::vector<int> numbers_of(const std::vector<int>& positions) const;
    std::vector<std::string> host_names() const;
    /// The loaded module of that name, or null.
    const Module* module(std::string_view name) const { return find_by(modules, &Module::name, name); }
    /// Whether no rank may open that GPU, so that the driver did not show its links.
    bool is_hidden(int gcd) const;
    /// Whether every rank that was started here has answered.
    bool complete() const { return count_of(ranks) >= layout.expected_ranks; }
    /// Why the GPUs of some rank are unknown, if they are.
    std::optional<Unknown> gap_in_gpus() const;
};

/// The positions of a node's ranks for which `predicate` holds, given the position.
template <class Predicate>
std::vector<int> ranks_where(const NodeClass& node, Predicate predicate) {
    return filtered(numbers_below(count_of(node.ranks)), predicate);
}

/// A step, a shell or a plan, made ready for judging and showing. It refers to the snapshot, which must outlive it.
struct Run {
    const Snapshot& snapshot;
    const Step& step;
    const Site& site;
    std::vector<NodeClass> classes;  ///< Never empty. The most common kind comes first.
    int most_ranks = 0;              ///< On any node.
    /// Each node has as many ranks. Otherwise Slurm would spread them anew over a changed request.
    bool has_even_nodes = true;

    /// The side of `doctor --compute` on which the program will not run, or null.
    const NodeClass* login() const;
    bool is_shell() const { return snapshot.origin == Origin::shell; }
    bool is_observed() const { return snapshot.origin == Origin::observed; }
    bool is_spawned() const { return step.watch && step.watch->is_spawned; }
    bool is_predicted() const { return snapshot.origin == Origin::predicted; }
    bool is_plan() const { return snapshot.origin == Origin::planned; }
};

Run derive_run(const Snapshot& snapshot);

/// The first known value that `get` gives for any rank, else the first reason.
template <class Getter>
auto first_known(const Run& run, Getter get) {
    auto result = get(run.classes.front().ranks.front());
    for (const NodeClass& node : run.classes) {
        for (const Rank& rank : node.ranks) {
            if (result) return result;
            if (auto other = get(rank)) result = other;
        }
    }
    return result;
}

/// For each group of nodes, the value that most of its hosts have. A tie goes to the greater value if `more_is_usual`,
/// and else to that of the first node.
template <class Group, class Value>
auto usual_values(const Run& run, Group group_of, Value value_of, bool more_is_usual = true) {
    const auto ballots =
        mapped(run.classes, [&](const NodeClass& node) { return std::pair(group_of(node), value_of(node)); });
    using Ballot = typename decltype(ballots)::value_type;
    std::map<Ballot, std::size_t> votes;
    for (std::size_t i = 0; i < ballots.size(); ++i) votes[ballots[i]] += run.classes[i].hosts.size();
    std::map<typename Ballot::first_type, typename Ballot::second_type> usual;
    for (const auto& [group, value] : ballots) {
        auto& best = usual.try_emplace(group, value).first->second;
        if (votes[{group, value}] + (more_is_usual && value > best ? 1 : 0) > votes[{group, best}]) best = value;
    }
    return usual;
}

}  // namespace stepcheck
