#include "plan/plan.h"

#include <algorithm>

#include "base/format.h"
#include "derive/locality.h"
#include "plan/placer.h"
#include "plan/unlike_ranks.h"

namespace stepcheck {
namespace {

int most_threads(const Hardware& hardware, const CpuSet& cpus, const Request& request) {
    return (request.uses_siblings ? cpus.size() : core_count(hardware, cpus)) / request.ranks;
}

Plan lay_out(const Hardware& hardware, const CpuSet& cpus, const Resources& resources, const Request& request) {
    std::vector<int> gcds = resources.gcds;
    // Asked for fewer GPUs than there are, Slurm hands out the first ones.
    if (request.ranks_per_gpu) gcds.resize((request.ranks + *request.ranks_per_gpu - 1) / *request.ranks_per_gpu);
    if (request.keeps_gpus && !gcds.empty()) {
        const auto demand = [&](int rank) {
            return Demand{request.threads.value_or(1), 1, {gcds[rank % gcds.size()]}};
        };
        return {request, place_unlike_ranks(hardware, cpus, mapped(numbers_below(request.ranks), demand)),
                cpus != resources.cpus};
    }
    return {request, place_ranks(hardware, cpus, gcds, request), cpus != resources.cpus};
}

/// The most threads that cost no rank its place near its GPU.
Plan lay_out_widest(const Hardware& hardware, const CpuSet& cpus, const Resources& resources, Request request) {
    const int most = most_threads(hardware, cpus, request);
    request.threads = 1;
    Plan best = lay_out(hardware, cpus, resources, request);
    const int unavoidable = count_flaws(hardware, best.ranks).far;
    for (int low = 1, high = most; low < high;) {
        request.threads = low == 1 && high == most ? most : (low + high + 1) / 2;
        Plan wider = lay_out(hardware, cpus, resources, request);
        if (count_flaws(hardware, wider.ranks).far <= unavoidable) {
            low = *request.threads;
            best = std::move(wider);
        } else {
            high = *request.threads - 1;
        }
    }
    return best;
}

Refusal refuse_cpus(const Hardware& hardware, const CpuSet& cpus, const Request& request) {
    const int threads = request.threads.value_or(1);
    const char* const unit = request.uses_siblings ? "hardware threads" : "cores";
    const int there = request.uses_siblings ? cpus.size() : core_count(hardware, cpus);
    Refusal refusal{strfmt("{} of {} would take {} {}, and {} can be used", counted(request.ranks, "rank"),
                           counted(threads, "thread"), request.ranks * threads, unit, there),
                    request};
    Request& nearest = *refusal.nearest;
    if (there < request.ranks && cpus.size() >= request.ranks) nearest.uses_siblings = true;
    nearest.ranks = std::min(request.ranks, cpus.size());
    if (nearest.ranks == 0) return {refusal.reason, std::nullopt};
    nearest.uses_siblings = nearest.uses_siblings || nearest.ranks > there;
    nearest.threads = std::min(threads, most_threads(hardware, cpus, nearest));
    return refusal;
}

}  // namespace

std::optional<Refusal> refuse_gpus(int gpus, const Request& request) {
    Request nearest = request;
    const int each = request.gpus_per_rank.value_or(0);
    if (gpus == 0 && (each > 0 || request.ranks_per_gpu)) {
        nearest.gpus_per_rank = 0;
        nearest.ranks_per_gpu.reset();
        return Refusal{"there is no GPU to use here; for a compute node, name a site or a snapshot", nearest};
    }
    if (request.ranks_per_gpu && request.ranks > *request.ranks_per_gpu * gpus) {
        nearest.ranks_per_gpu = (request.ranks + gpus - 1) / gpus;
        return Refusal{strfmt("{} at {} a GPU would take more than the {} that can be used",
                              counted(request.ranks, "rank"), *request.ranks_per_gpu, counted(gpus, "GPU")),
                       nearest};
    }
    if (each > 1 && each * request.ranks > gpus) {
        nearest.gpus_per_rank = std::max(gpus / request.ranks, 1);
        return Refusal{strfmt("{} with {} GPUs each would take {}, and {} can be used", counted(request.ranks, "rank"),
                              each, each * request.ranks, gpus),
                       nearest};
    }
    return std::nullopt;
}

tl::expected<Plan, Refusal> make_plan(const Hardware& hardware, const Resources& resources, const Request& wanted) {
    const int gpus = count_of(resources.gcds);
    const CpuSet present = all_cpus(hardware);
    const auto fits = [&](const CpuSet& cpus) {
        return most_threads(hardware, cpus, wanted) >= wanted.threads.value_or(1);
    };
    const CpuSet cpus = (fits(resources.cpus & present) ? resources.cpus : resources.cpus | resources.spare) & present;

    std::optional<Refusal> refusal = refuse_gpus(gpus, wanted);
    if (!refusal && !fits(cpus)) refusal = refuse_cpus(hardware, cpus, wanted);
    if (refusal) {
        // The request that mends one fault may still have another.
        if (refusal->nearest) {
            const auto retry = make_plan(hardware, resources, *refusal->nearest);
            if (!retry) refusal->nearest = retry.error().nearest;
        }
        return tl::unexpected(*refusal);
    }
    Request request = wanted;
    if (!request.gpus_per_rank)
        request.gpus_per_rank =
            request.ranks_per_gpu || (request.keeps_gpus && gpus > 0) ? 1 : usual_gpu_share(gpus, request.ranks);
    return request.threads ? lay_out(hardware, cpus, resources, request)
                           : lay_out_widest(hardware, cpus, resources, request);
}

Flaws count_flaws(const Hardware& hardware, const std::vector<Placement>& ranks) {
    Flaws flaws;
    CpuSet taken;
    for (const Placement& rank : ranks) {
        flaws.sharing_cores += taken.intersects(rank.cpus) ? 1 : 0;
        taken |= whole_cores(hardware, rank.cpus);
        const Distance how_far = distance(hardware, rank.cpus, rank.gcds).value_or(Distance::nearest);
        flaws.far += how_far == Distance::far ? 1 : 0;
        flaws.off_l3 += how_far != Distance::nearest ? 1 : 0;
        flaws.straddling_numa += numa_domains_of(hardware, rank.cpus).size() > 1 ? 1 : 0;
        flaws.straddling_l3 += l3_groups_of(hardware, rank.cpus).size() > 1 ? 1 : 0;
    }
    return flaws;
}

std::string refusal_text(const Refusal& refusal, bool with_ranks) {
    if (!refusal.nearest) return refusal.reason;
    const Request& request = *refusal.nearest;
    std::string options = with_ranks ? strfmt(" --ranks-per-node {}", request.ranks) : "";
    if (request.threads) options += strfmt(" --threads {}", *request.threads);
    if (request.uses_siblings) options += " --smt";
    if (request.ranks_per_gpu) options += strfmt(" --ranks-per-gpu {}", *request.ranks_per_gpu);
    if (request.gpus_per_rank) options += strfmt(" --gpus-per-rank {}", *request.gpus_per_rank);
    if (request.keeps_gpus) options += " --device local-rank";
    return strfmt("{}\nthe nearest that fits:{}", refusal.reason, options);
}

}  // namespace stepcheck
