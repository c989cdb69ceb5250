#include "cli/exec_place.h"

#include "base/error.h"
#include "base/format.h"
#include "cli/inspect.h"
#include "cli/request.h"
#include "cli/user_files.h"
#include "gather/roll_call.h"
#include "plan/own_share.h"
#include "probe/process/process.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

std::vector<std::string> request_words(const Request& request) {
    const auto word = [](const std::optional<int>& number) { return number ? std::to_string(*number) : ""; };
    return {word(request.threads), word(request.gpus_per_rank), request.uses_siblings ? "smt" : ""};
}

Request request_on(const Card& card) {
    return {.threads = to_int(card.request.at(0)),
            .gpus_per_rank = to_int(card.request.at(1)),
            .uses_siblings = !card.request.at(2).empty()};
}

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
    explicit Placing(const Invocation& invocation)
        : invocation_(invocation),
          request_(read_request(invocation)),
          timeout_(chosen_timeout(invocation).value_or(Seconds{20})),
          task_(read_task(invocation.environment)),
          site_(chosen_site(invocation, Deadline::after(timeout_), task_.rank == 0)),
          own_{start_report(invocation.environment, invocation.cpus, task_), request_words(request_),
               timeout_.count()} {}

    Place find() {
        const auto can_do_alone = [&](const NodeReading& node) {
            node_ = node;
            return task_.local_size && own_share().suffices;
        };
        const Environment& environment = invocation_.environment;
        const Roll roll = task_.local_size == 1 ? Roll{{own_}, true, read_node(environment)}
                                                : call_roll(task_, environment, own_, can_do_alone);
        node_ = roll.node;
        warn_of_unseen_ranks();
        return roll.is_whole ? place_among(roll.cards) : place_alone(roll.cards);
    }

private:
    std::pair<Hardware, Layout> describe(const std::vector<Card>& cards) const {
        std::vector<RankReport> reports = mapped(cards, [](const Card& card) { return card.report; });
        return combine_ranks(node_, {}, reports, {});
    }

    Start start() const {
        if (task_.launcher != Launcher::srun) return Start::other;
        return tasks_share_a_mask(invocation_.environment) ? Start::task_with_common_mask : Start::task;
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
        return find_own_share(hardware, layout, site_, request, start());
    }

    Place place_alone(const std::vector<Card>& cards) const {
        const OwnShare share = own_share();
        const std::string absence =
            strfmt("only {} of the {}ranks on {} reached 'stepcheck exec' together", cards.size(),
                   task_.local_size ? strfmt("{} ", *task_.local_size) : "", host_name());
        if (!share.binding) throw InputError(share.binding.error().reason + "\n" + absence);
        if (!share.suffices && cards.front().report.number == task_.rank) {
            invocation_.warn(absence +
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
            bind_ranks(hardware, layout, site_, mapped(cards, request_on)).map([&](const auto& all_bindings) {
                return all_bindings[own];
            });
        const auto is_alike = [&](const Card& card) { return card.request == own_.request; };
        const bool speaks = indices_where(cards, is_alike).front() == own;
        return place_of(binding, hardware, layout.ranks[own], speaks);
    }

    /// With `speaks`, it says what the rank does not get. One rank does that for all that are like it.
    Place place_of(const tl::expected<Binding, Refusal>& binding, const Hardware& hardware, const Rank& rank,
                   bool speaks) const {
        if (!binding && speaks) throw InputError(refusal_text(binding.error(), false));
        if (!binding) throw InputError(strfmt("rank {} does not start: {}", task_.rank, binding.error().reason));
        if (speaks && !binding->cpus && request_.threads > rank.cpus.size()) {
            invocation_.warn(
                hardware.cores.empty()
                    ? "the node's cores could not be read from /sys, so --threads has no effect"
                    : "the launcher has bound the ranks, so --threads has no effect; have it bind nothing");
        }
        if (request_.gpus_per_rank > count_of(binding->gcds)) {
            invocation_.warn(strfmt("rank {} gets {} and not {}, because its device cgroup allows no more", task_.rank,
                                    counted(count_of(binding->gcds), "GPU"), *request_.gpus_per_rank));
        }
        return {binding->cpus, selecting_variables(hardware, binding->gcds, rank.denied_gcds)};
    }

    void warn_of_unseen_ranks() const {
        const Environment& environment = invocation_.environment;
        const bool is_one_of_a_tasks_own = task_.local_size == 1 && environment.number("LOCAL_RANK") > 0;
        if (task_.launcher == Launcher::none || is_one_of_a_tasks_own) {
            const std::string sign = is_one_of_a_tasks_own ? "LOCAL_RANK" : sign_of_launcher(environment);
            if (sign.empty() && !request_.threads && request_.gpus_per_rank.value_or(0) == 0) return;
            invocation_.warn(
                strfmt("{}no launcher that stepcheck knows started this process, so it is placed as the only rank. "
                       "Other processes that are started like it get the same cores and GPUs",
                       sign.empty() ? "" : sign + " is set, but "));
        } else if (task_.enclosing_tasks > 1 && task_.local_id == 0) {
            const auto [hardware, layout] = describe({own_});
            const int seen = count_of(pooled_resources(hardware, layout, site_).gcds);
            if (seen == 0 || seen < layout.allocation.gpu_count) return;
            invocation_.warn(
                strfmt("{} srun tasks on {} each start their own {} with all of the GPUs, so their ranks get the "
                       "same ones. Start one task on each node",
                       task_.enclosing_tasks, host_name(), task_.launcher));
        }
    }

    const Invocation& invocation_;
    Request request_;
    Seconds timeout_;
    Task task_;
    Site site_;
    Card own_;
    NodeReading node_;
};

}  // namespace

Place find_place(const Invocation& invocation) { return Placing(invocation).find(); }

}  // namespace stepcheck
