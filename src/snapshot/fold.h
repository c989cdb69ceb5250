#pragma once

#include <unordered_map>

#include "model/snapshot.h"

namespace stepcheck {

/// Merges snapshots of parts of one job, and keeps each distinct hardware, software and layout once.
/// The result is the same however the parts are grouped, and the cost is linear in their size.
class Folder {
public:
    /// The first part that has a host gives the step and the site.
    void add(Snapshot part);
    /// Ranks that have been added, counting any that came twice.
    long long rank_count() const { return rank_count_; }
    /// With hosts in rank order. Parts of one node that came separately are put together.
    Snapshot finish() &&;

private:
    using Index = std::unordered_multimap<std::size_t, int>;

    void join_parts_of_hosts();
    void absorb(Host& host, const Host& other);

    Snapshot whole_;
    Index hardware_index_;
    Index software_index_;
    Index layout_index_;
    long long rank_count_ = 0;
};

}  // namespace stepcheck
