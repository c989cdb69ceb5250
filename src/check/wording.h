#pragma once

#include <string>
#include <vector>

#include "check/check.h"
#include "derive/visibility.h"

// What several checks say or ask in the same way.

namespace stepcheck {

/// "core 3", "cores 1-7".
std::string core_words(const Hardware& hardware, const CpuSet& cpus);
/// "6 of 8 ranks on each node", or "on the node" where there is one of the kind.
std::string share_of_ranks(const NodeClass& node, const std::vector<int>& positions);

/// The positions of a node's ranks for which `predicate` holds, given the position.
template <class Predicate>
std::vector<int> ranks_where(const NodeClass& node, Predicate predicate) {
    std::vector<int> positions;
    for (int i = 0; i < static_cast<int>(node.ranks.size()); ++i) {
        if (predicate(i)) positions.push_back(i);
    }
    return positions;
}

std::vector<Trace> traces_of(const NodeClass& node);

/// Whether a visibility variable came from the user's shell: all ranks share its value, and no scheduler sets it.
bool set_in_shell(const Run& run, const NodeClass& node, const Filter& filter);

/// The line that keeps a Slurm job off these hosts. Empty under another launcher.
std::string exclusion_fix(const Run& run, const std::vector<std::string>& hosts);

/// The verdict of a check whose node's software probe did not answer.
NotChecked software_unknown();
/// Why a node's cores are unknown, if they are.
std::optional<NotChecked> lacks_topology(const NodeClass& node);
/// The same, or why its ranks cannot be compared with each other.
std::optional<NotChecked> lacks_ranks(const NodeClass& node);
/// Why the GPUs of some rank are unknown, if they are.
std::optional<NotChecked> lacks_gpus(const NodeClass& node);

}  // namespace stepcheck
