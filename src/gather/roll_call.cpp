#include "gather/roll_call.h"

#include "gather/meeting.h"

namespace stepcheck {
namespace {

constexpr Seconds quiet_spell{0.5};
constexpr Seconds reply_time{10};

std::vector<int> ids_on(const std::vector<Card>& cards) {
    return mapped(cards, [](const Card& card) { return card.report.rank.local_id; });
}

bool has_repeats(const std::vector<Card>& cards) { return sorted_set(ids_on(cards)).size() < cards.size(); }

/// Local ids rise with the ranks, so the job's last rank is the last of its node.
bool has_last_rank(const std::vector<Card>& cards, const Task& task) {
    return any(cards, [&](const Card& card) { return card.report.number == task.size - 1; });
}

bool has_every_rank(const std::vector<Card>& cards, const Task& task) {
    const std::vector<int> ids = sorted_set(ids_on(cards));
    if (task.local_size) return ids == numbers_below(*task.local_size);
    return ids == numbers_below(count_of(ids)) && (count_of(ids) >= task.fewest_local || has_last_rank(cards, task));
}

std::vector<Card> with_request_of(const Card& one, std::vector<Card> cards) {
    return filtered(std::move(cards), [&](const Card& card) { return card.request == one.request; });
}

/// How long to go on waiting after the last arrival. A task can run two programs through exec at once, and then each
/// local id comes twice. Unlike requests may be the first sign of that.
Seconds patience_with(const std::vector<Card>& cards, const Task& task) {
    constexpr Seconds until_deadline{1e6};
    const auto is_in_whole_sets = [&](const Card& card) {
        const std::vector<Card> alike = with_request_of(card, cards);
        const std::vector<int> ids = ids_on(alike);
        return has_every_rank(alike, task) &&
               std::count(ids.begin(), ids.end(), card.report.rank.local_id) == std::count(ids.begin(), ids.end(), 0);
    };
    if (has_repeats(cards) ? !all(cards, is_in_whole_sets) : !has_every_rank(cards, task)) return until_deadline;
    const bool may_be_two_programs = !has_repeats(cards) && with_request_of(cards.front(), cards).size() < cards.size();
    const bool may_be_more = !task.local_size && !has_last_rank(cards, task);
    return may_be_two_programs || may_be_more ? quiet_spell : Seconds{0};
}

bool are_alike(const Card& one, const Card& other) {
    const Rank& rank = one.report.rank;
    return one.request == other.request && rank.cpus == other.report.rank.cpus &&
           rank.variables == other.report.rank.variables;
}

/// The leader only passes on what it has heard, so each rank can make its own decision from the same cards. The node's
/// reading comes last.
Message lead(Meeting& meeting, const Task& task, const Card& own, const NodeReading& node, bool can_do_alone,
             Deadline deadline) {
    const Deadline courtesy = Deadline::after(Seconds{1});
    std::vector<Card> cards{own};
    const auto patience = [&](const std::vector<Message>& messages) {
        while (cards.size() <= messages.size()) {
            cards.push_back(unpack<Card>(messages[cards.size() - 1].at(0)));
            deadline = deadline.within(Seconds{cards.back().timeout});
            can_do_alone = can_do_alone && are_alike(cards.back(), own);
        }
        return std::min(patience_with(cards, task),
                        (can_do_alone ? deadline.within(courtesy.remaining()) : deadline).remaining());
    };
    const std::vector<Message> messages = meeting.collect(deadline, patience);
    Message heard = mapped(messages, [](const Message& message) { return message.at(0); });
    append(heard, {pack(own), pack(node)});
    for (std::size_t guest = 0; guest < messages.size(); ++guest)
        meeting.reply(guest, heard, Deadline::after(reply_time));
    return heard;
}

Message exchange_cards(const Task& task, const Target& target, const Card& own,
                       const std::function<bool(const NodeReading&)>& can_do_alone) {
    const Deadline deadline = Deadline::after(Seconds{own.timeout});
    // A guest must not leave while the leader still counts it.
    const Deadline reply = Deadline::after(Seconds{own.timeout} + reply_time);
    do {
        Meeting meeting(task.key + "/exec", std::nullopt);
        if (meeting.is_leader()) {
            const NodeReading node = read_node(target);
            return lead(meeting, task, own, node, can_do_alone(node), deadline);
        }
        Card card = own;
        card.timeout = deadline.remaining().count();
        if (const std::optional<Message> heard = meeting.ask({pack(card)}, reply)) return *heard;
    } while (!deadline.passed());  // The leader has died, or had just finished.
    return {pack(own), pack(read_node(target))};
}

}  // namespace

Roll call_roll(const Task& task, const Target& target, const Card& own,
               const std::function<bool(const NodeReading&)>& can_do_alone) {
    Message heard = exchange_cards(task, target, own, can_do_alone);
    const auto node = unpack<NodeReading>(heard.back());
    heard.pop_back();
    std::vector<Card> cards = mapped(heard, unpack<Card>);
    if (has_repeats(cards)) cards = with_request_of(own, cards);
    const auto id_of = [](const Card& card) { return card.report.rank.local_id; };
    sort_by(cards, id_of);
    cards.erase(
        std::unique(cards.begin(), cards.end(), [&](const Card& a, const Card& b) { return id_of(a) == id_of(b); }),
        cards.end());
    return {cards, has_every_rank(cards, task), node};
}

}  // namespace stepcheck
