#pragma once

#include <optional>
#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// What the transfers of `stepcheck mpi` amount to.
struct TransferSummary {
    /// The failure that is most likely the cause of the others, or null.
    const Transfer* fault = nullptr;
    std::vector<int> faulty_ranks;  ///< Those with a failure like that one, and their partners.
    std::optional<Unknown> gap;     ///< Why not all was tested.
    int pairs = 0;                  ///< Intact ones.
    bool cpu_reads_device = false;  ///< In any of them.
};

TransferSummary summarize_transfers(const Run& run);

/// The intact pairs whose GPUs are connected in the same way.
struct LinkClass {
    std::string name;
    std::vector<const Transfer*> pairs;

    int median(int Transfer::*figure) const;
    /// The pairs with less than half the median bandwidth, slowest first. Fewer than four pairs have no norm.
    std::vector<const Transfer*> outliers() const;
};

/// Nearest first.
std::vector<LinkClass> link_classes(const Run& run);

/// The names of the hosts that these ranks are on.
std::vector<std::string> hosts_of_ranks(const Run& run, const std::vector<int>& ranks);

}  // namespace stepcheck
