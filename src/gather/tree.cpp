#include "gather/tree.h"

#include <algorithm>

#include "snapshot/fold.h"
#include "snapshot/wire.h"

namespace stepcheck {
namespace {

constexpr int fan_in = 64;

int parent_in_tree(int rank) { return (rank - 1) / fan_in; }

int depth_of(int rank) { return rank == 0 ? 0 : 1 + depth_of(parent_in_tree(rank)); }

int child_count(int rank, int size) {
    return static_cast<int>(std::clamp<long>(size - 1 - long{rank} * fan_in, 0, fan_in));
}

}  // namespace

Snapshot gather_over_tree(Relay& relay, int rank, int size, Snapshot part, const Schedule& schedule) {
    Folder folder;
    folder.add(std::move(part));
    const Deadline deadline = rank == 0 ? schedule.root() : schedule.children(depth_of(rank));
    for (int awaited = child_count(rank, size); awaited > 0 || (rank == 0 && folder.rank_count() < size);) {
        const auto message = relay.receive(deadline);
        if (!message) break;
        if (parent_in_tree(message->first) == rank) --awaited;
        folder.add(unpack_snapshot(message->second));
    }
    Snapshot folded = std::move(folder).finish();
    if (rank == 0) return folded;

    const std::string bytes = pack_snapshot(folded);
    const int parent = parent_in_tree(rank);
    const bool handed_on = relay.send(parent, bytes, parent == 0 ? schedule.root() : schedule.parent()) ||
                           (parent != 0 && !bytes.empty() && relay.send(0, bytes, schedule.root()));
    return handed_on ? Snapshot{} : folded;
}

}  // namespace stepcheck
