#pragma once

#include <optional>
#include <string>
#include <utility>

#include "gather/schedule.h"
#include "model/snapshot.h"

namespace stepcheck {

/// Carries bytes between the ranks of a job.
class Relay {
public:
    virtual ~Relay() = default;
    /// True once the other rank has taken them.
    virtual bool send(int rank, std::string bytes, const Deadline& deadline) = 0;
    /// The sender and the bytes, or nothing at the deadline.
    virtual std::optional<std::pair<int, std::string>> receive(const Deadline& deadline) = 0;
};

/// Every rank calls this with its part, which is empty in most. Parts fold on their way up a tree, so no rank hears
/// from more than 64 others. A rank whose parent does not answer turns to rank 0.
/// Returns what is left with this rank: the whole in rank 0, and elsewhere whatever could not be handed on.
Snapshot gather_over_tree(Relay& relay, int rank, int size, Snapshot part, const Schedule& schedule);

}  // namespace stepcheck
