#include "plan/gpu_choice.h"

#include <algorithm>

#include "base/lists.h"
#include "derive/locality.h"
#include "plan/assignment.h"

namespace stepcheck {
namespace {

// Each cost outweighs any sum of those below it.
constexpr Cost other_l3_cost = Cost{1} << 12;
constexpr Cost far_cost = Cost{1} << 24;
constexpr Cost sharing_cost = Cost{1} << 38;
constexpr Cost barred_cost = Cost{1} << 50;

/// What it costs to serve `cpus` from one GPU.
Cost remoteness(const Hardware& hardware, const CpuSet& cpus, int gcd) {
    const CpuSet& nearest = hardware.gpus[gcd].nearest_cpus;
    if (nearest.empty() || cpus.empty() || nearest.contains(cpus)) return 0;
    const CpuSet outside = cpus - whole_domains(hardware, nearest);
    if (outside.empty()) return other_l3_cost + (nearest.intersects(cpus) ? 0 : other_l3_cost / 2);
    return far_cost + other_l3_cost * outside.size();
}

/// The parts of a mask that lie near different GPUs. A rank wants one GPU in each, and its further ones near any.
std::vector<CpuSet> parts_to_serve(const Hardware& hardware, const CpuSet& mask, const std::vector<int>& gcds,
                                   int each) {
    if (each == 1) return {mask};
    std::vector<CpuSet> parts;
    CpuSet unserved = mask;
    for (const int gcd : gcds) {
        const CpuSet part = unserved & whole_domains(hardware, hardware.gpus[gcd].nearest_cpus);
        if (!part.empty()) parts.push_back(part);
        unserved -= part;
    }
    if (parts.empty() || count_of(parts) > each) return {mask};
    return parts;
}

}  // namespace

std::vector<std::vector<int>> choose_gpus(const Hardware& hardware, const std::vector<CpuSet>& masks,
                                          const std::vector<int>& gcds, const std::vector<int>& each,
                                          const std::vector<std::vector<int>>& barred) {
    std::vector<std::vector<int>> chosen(masks.size());
    const int wants = std::accumulate(each.begin(), each.end(), 0);
    if (gcds.empty() || wants == 0) return chosen;
    const auto is_barred = [&](int rank, int gcd) { return !barred.empty() && has(barred[rank], gcd); };

    // A row is one GPU that a rank wants, and a column is one seat at a GPU. Cgroups can force all ranks onto one GPU.
    const bool confined =
        any(barred, [&](const auto& list) { return any(gcds, [&](int gcd) { return has(list, gcd); }); });
    const int seats = confined ? count_of(masks) : (wants + count_of(gcds) - 1) / count_of(gcds);
    std::vector<std::vector<Cost>> costs;
    std::vector<int> rank_of_row;
    for (int rank = 0; rank < count_of(masks); ++rank) {
        const std::vector<CpuSet> parts = parts_to_serve(hardware, masks[rank], gcds, each[rank]);
        for (int want = 0; want < each[rank]; ++want) {
            rank_of_row.push_back(rank);
            std::vector<Cost>& row = costs.emplace_back();
            for (const int gcd : gcds) {
                const Cost apart = remoteness(hardware, parts[want % parts.size()], gcd);
                const Cost own = is_barred(rank, gcd)     ? barred_cost
                                 : want < count_of(parts) ? apart
                                                          : apart / other_l3_cost;
                for (int seat = 0; seat < seats; ++seat) row.push_back(own + seat * sharing_cost);
            }
        }
    }
    const std::vector<int> columns = cheapest_assignment(costs);
    for (int row = 0; row < wants; ++row) {
        const int rank = rank_of_row[row];
        const int gcd = gcds[columns[row] / seats];
        if (!is_barred(rank, gcd) && !has(chosen[rank], gcd)) chosen[rank].push_back(gcd);
    }
    for (int rank = 0; rank < count_of(masks); ++rank) {
        const auto order = [&](int gcd) { return std::pair(remoteness(hardware, {masks[rank].first()}, gcd), gcd); };
        sort_by(chosen[rank], order);
    }
    return chosen;
}

}  // namespace stepcheck
