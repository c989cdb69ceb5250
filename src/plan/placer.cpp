#include "plan/placer.h"

#include <algorithm>

#include "derive/locality.h"
#include "plan/core_pool.h"
#include "plan/gpu_choice.h"
#include "plan/region_search.h"

namespace stepcheck {
namespace {

struct Seat {
    CpuSet nearest;
    CpuSet domains;
    int last_round = 0;
};

std::vector<Seat> seats_at(const Hardware& hardware, const std::vector<int>& gcds) {
    return mapped(gcds, [&](int gcd) {
        const CpuSet& known = hardware.gpus[gcd].nearest_cpus;
        const CpuSet nearest = known.empty() ? all_cpus(hardware) : known;
        return Seat{nearest, whole_domains(hardware, nearest)};
    });
}

/// The GPU that is still free in this round and adds the most free cores to `reach`.
Seat* best_seat(std::vector<Seat>& seats, const CorePool& pool, int round, const CpuSet& reach) {
    Seat* best = nullptr;
    std::tuple<int, int, bool, int> best_merit;
    for (Seat& seat : seats) {
        if (seat.last_round == round) continue;
        const int room = pool.free_in(seat.domains | reach);
        // A GPU that is near much of the node can wait: others cannot use what it would take from them.
        const std::tuple merit(std::min(room, pool.need()), -seat.domains.size(),
                               pool.free_in(seat.nearest) >= pool.need(), room);
        if (best != nullptr && merit <= best_merit) continue;
        best = &seat;
        best_merit = merit;
    }
    return best;
}

std::optional<CpuSet> seat_one_rank(std::vector<Seat>& seats, CorePool& pool, int round, int gpus_each) {
    CpuSet reach;
    CpuSet nearest;
    for (int taken = 0; taken < gpus_each; ++taken) {
        Seat* const seat = best_seat(seats, pool, round, reach);
        if (seat == nullptr) break;
        seat->last_round = round;
        reach |= seat->domains;
        nearest |= seat->nearest;
        if (pool.free_in(reach) >= pool.need()) return pool.take(reach, nearest);
    }
    return std::nullopt;
}

/// Masks for the ranks that can be near their GPUs, one at a time. Each round gives every GPU one rank at most, which
/// keeps the spread even. With one GPU a rank this is the best there is: ranks are alike, and the domains of two GPUs
/// overlap only where one contains the other, so taking a GPU that has room never costs a later rank.
std::vector<CpuSet> seat_in_turn(std::vector<Seat> seats, CorePool& pool, int ranks, int gpus_each) {
    std::vector<CpuSet> masks;
    for (int start = 0, round = 1; start < ranks && !seats.empty(); start += count_of(seats), ++round) {
        for (int i = start; i < std::min(start + count_of(seats), ranks); ++i) {
            const std::optional<CpuSet> mask = seat_one_rank(seats, pool, round, gpus_each);
            if (!mask) break;
            masks.push_back(*mask);
        }
    }
    return masks;
}

/// With several GPUs a rank, one that is seated early can take the cores that a later one needed.
/// Masks for more than `to_beat` ranks, or none.
std::vector<CpuSet> seat_by_search(const std::vector<Seat>& seats, CorePool& pool, int ranks, int gpus_each,
                                   int to_beat) {
    std::vector<CpuSet> areas;
    std::vector<Region> regions;
    for (const Seat& seat : seats) {
        const std::vector<int> same =
            indices_where(areas, [&](const CpuSet& area) { return area.intersects(seat.domains); });
        if (same.empty()) {
            areas.push_back(seat.domains);
            regions.push_back({pool.free_in(seat.domains), 1});
        } else if (areas[same.front()] == seat.domains) {
            ++regions[same.front()].gpus;
        } else {
            return {};
        }
    }
    return mapped(search_regions(regions, ranks, pool.need(), gpus_each, to_beat),
                  [&](const std::vector<int>& share) { return pool.take_shares(areas, share); });
}

}  // namespace

std::vector<Placement> place_ranks(const Hardware& hardware, const CpuSet& cpus, const std::vector<int>& gcds,
                                   const Request& request) {
    const int gpus_each = request.gpus_per_rank.value_or(0);
    const std::vector<Seat> seats = seats_at(hardware, gcds);
    const CorePool full(hardware, cpus, std::vector<int>(request.ranks, request.threads.value_or(1)));
    CorePool pool = full;
    std::vector<CpuSet> masks = seat_in_turn(seats, pool, request.ranks, gpus_each);
    if (gpus_each > 1 && count_of(masks) < request.ranks) {
        CorePool again = full;
        if (auto better = seat_by_search(seats, again, request.ranks, gpus_each, count_of(masks)); !better.empty()) {
            masks = std::move(better);
            pool = std::move(again);
        }
    }
    // The other ranks are far whichever GPUs they get, so they choose with no CPUs and take what is left.
    masks.resize(request.ranks);
    const std::vector<std::vector<int>> gpus =
        choose_gpus(hardware, masks, gcds, std::vector<int>(request.ranks, gpus_each));
    std::vector<Placement> ranks;
    for (int i = 0; i < request.ranks; ++i)
        ranks.push_back({masks[i].empty() ? pool.take(cpus, {}) : masks[i], gpus[i]});
    sort_by(ranks, [](const Placement& one) { return one.cpus.first(); });
    return ranks;
}

}  // namespace stepcheck
