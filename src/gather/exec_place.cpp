#include "gather/exec_place.h"

#include "base/error.h"
#include "base/format.h"
#include "derive/resources.h"
#include "gather/roll_call.h"
#include "plan/own_share.h"
#include "probe/process/process.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// A variable such as PMIX_RANK, by which a launcher that we do not know may have numbered this process. Empty if none.
std::string sign_of_launcher(const Environment& environment) {
    for (const auto& [name, value] : environment) {
        const bool is_number =
            name == "RANK" || name.ends_with("_RANK") || name.ends_with("RANKID") || name == "PMI_ID";
        if (is_number && to_int(value)) return name;
    }
    return "";
}

/// One rank's way to its place.
class Placing {
public:
    Placing(const Target& self, const CpuSet& cpus, const PlaceRequest& wanted)
        : self_(self), wanted_(wanted), own_{start_report(self, cpus, task_), request_, wanted.timeout.count()} {}

    Place find() {
        const auto can_do_alone = [&](const NodeReading& node) {
            node_ = node;
            return task_.local_size && own_share().suffices;
        };
        const Roll roll =
            task_.local_size == 1 ? Roll{{own_}, true, read_node(self_)} : call_roll(task_, self_, own_, can_do_alone);
        node_ = roll.node;
        warn_of_unseen_ranks();
        return roll.is_whole ? place_among(roll.cards) : place_alone(roll.cards);
    }

private:
    std::pair<Hardware, Layout> describe(const std::vector<Card>& cards) const {
        std::vector<RankReport> reports = mapped(cards, [](const Card& card) { return card.report; });
        return combine_ranks(self_, node_, {}, reports, {});
    }

    Start start() const {
        if (task_.launcher != Launcher::srun) return Start::other;
        return tasks_share_a_mask(self_.variables) ? Start::task_with_common_mask : Start::task;
    }

    OwnShare own_share() const {
        Request request = request_;
        request.ranks = task_.local_size.value_or(task_.usual_local);
        // Without a count, a whole roll can have left out only the ranks beyond the fewest, so they have no share.
        if (task_.local_id >= task_.local_size.value_or(request.ranks > 0 ? task_.fewest_local : 0)) {
            const std::string reason =
                strfmt("{} does not say that this node has a local rank {}, so no share is kept for it", task_.launcher,
                       task_.local_id);
            return {tl::unexpected(Refusal{reason, std::nullopt})};
        }
        const auto [hardware, layout] = describe({own_});
        if (!std::exchange(request.keeps_gpus, false))
            return find_own_share(hardware, layout, wanted_.site, request, start());
        // The shares go by the order of the cores, so only a meeting brings this rank near the GPU that it takes.
        request.gpus_per_rank = 0;
        return {find_own_share(hardware, layout, wanted_.site, request, start()).binding};
    }

    Place place_alone(const std::vector<Card>& cards) const {
        const OwnShare share = own_share();
        const std::string absence =
            strfmt("only {} of the {}ranks on {} reached 'stepcheck exec' together", cards.size(),
                   task_.local_size ? strfmt("{} ", *task_.local_size) : "", host_name());
        if (!share.binding) throw InputError(share.binding.error().reason + "\n" + absence);
        if (!share.suffices && cards.front().report.number == task_.rank) {
            wanted_.warn(absence +
                         ". Each takes a share by its local rank, which may be smaller, far from its GPU, or on "
                         "another rank's GPU or cores");
        }
        const auto [hardware, layout] = describe({own_});
        return place_of(share.binding, hardware, layout.ranks.front(), true);
    }

    Place place_among(const std::vector<Card>& cards) const {
        const auto [hardware, layout] = describe(cards);
        const int own = cards.size() == 1 ? 0 : task_.local_id;
        const auto binding =
            bind_ranks(hardware, layout, wanted_.site, mapped(cards, [](const Card& card) { return card.request; }))
                .map([&](const auto& all_bindings) { return all_bindings[own]; });
        const auto is_alike = [&](const Card& card) { return card.request == own_.request; };
        const bool speaks = indices_where(cards, is_alike).front() == own;
        return place_of(binding, hardware, layout.ranks[own], speaks);
    }

    /// With `speaks`, it says what the rank does not get. One rank does that for all that are like it.
    Place place_of(const tl::expected<Binding, Refusal>& binding, const Hardware& hardware, const Rank& rank,
                   bool speaks) const {
        if (!binding && speaks) throw InputError(refusal_text(binding.error(), false));
        if (!binding) throw InputError(strfmt("rank {} does not start: {}", task_.rank, binding.error().reason));
        if (speaks && request_.threads > binding->cpus.value_or(rank.cpus).size()) {
            wanted_.warn(hardware.cores.empty()
                             ? "the node's cores could not be read from /sys, so --threads has no effect"
                             : "the launcher has bound the ranks, so --threads has no effect; have it bind nothing");
        }
        if (request_.gpus_per_rank > count_of(binding->gcds)) {
            wanted_.warn(strfmt("rank {} gets {} and not {}, because its device cgroup allows no more", task_.rank,
                                counted(count_of(binding->gcds), "GPU"), *request_.gpus_per_rank));
        }
        return {binding->cpus, selecting_variables(hardware, binding->gcds, rank.denied_gcds)};
    }

    void warn_of_unseen_ranks() const {
        const Environment& environment = self_.variables;
        const bool is_one_of_a_tasks_own = task_.local_size == 1 && environment.number("LOCAL_RANK") > 0;
        if (task_.launcher == Launcher::none || is_one_of_a_tasks_own) {
            const std::string sign = is_one_of_a_tasks_own ? "LOCAL_RANK" : sign_of_launcher(environment);
            if (sign.empty() && !request_.threads && request_.gpus_per_rank.value_or(0) == 0) return;
            wanted_.warn(
                strfmt("{}no launcher that stepcheck knows started this process, so it is placed as the only rank. "
                       "Other processes that are started like it get the same cores and GPUs",
                       sign.empty() ? "" : sign + " is set, but "));
        } else if (task_.enclosing_tasks > 1 && task_.local_id == 0) {
            const auto [hardware, layout] = describe({own_});
            const int seen = count_of(pooled_resources(hardware, layout, wanted_.site).gcds);
            if (!launches_collide(task_.enclosing_tasks, seen, layout.allocation)) return;
            wanted_.warn(
                strfmt("{} srun tasks on {} each start their own {} with all of the GPUs, so their ranks get the "
                       "same ones. Start one task on each node",
                       task_.enclosing_tasks, host_name(), task_.launcher));
        }
    }

    const Target& self_;
    const PlaceRequest& wanted_;
    const Request& request_ = wanted_.request;
    const Task& task_ = wanted_.task;
    Card own_;
    NodeReading node_;
};

}  // namespace

Place find_place(const Target& self, const CpuSet& cpus, const PlaceRequest& wanted) {
    return Placing(self, cpus, wanted).find();
}

}  // namespace stepcheck
