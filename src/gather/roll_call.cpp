#include "gather/roll_call.h"

#include "base/lists.h"
#include "gather/meeting.h"
#include "store/json_codec.h"

namespace stepcheck {
namespace {

constexpr Seconds quiet_spell{0.5};
constexpr Seconds reply_time{10};

std::vector<int> ids_on(const std::vector<Card>& cards) {
    return mapped(cards, [](const Card& card) { return card.report.rank.local_id; });
}

bool has_repeats(const std::vector<Card>& cards) { return sorted_set(ids_on(cards)).size() < cards.size(); }

/// Local ids rise with the ranks, so the job's last rank is the last of its node.
bool has_last_rank(const std::vector<Card>& cards, const Launch& launch) {
    return any(cards, [&](const Card& card) { return card.report.number == launch.size - 1; });
}

bool has_every_rank(const std::vector<Card>& cards, const Launch& launch) {
    const std::vector<int> ids = sorted_set(ids_on(cards));
    if (launch.local_size) return ids == numbers_below(*launch.local_size);
    return ids == numbers_below(count_of(ids)) &&
           (count_of(ids) >= launch.fewest_local || has_last_rank(cards, launch));
}

std::vector<Card> with_request_of(const Card& one, std::vector<Card> cards) {
    std::erase_if(cards, [&](const Card& card) { return card.request != one.request; });
    return cards;
}

/// How long to go on waiting after the last arrival. A task can run two programs through exec at once, and then each
/// local id comes twice. Unlike requests may be the first sign of that.
Seconds patience_with(const std::vector<Card>& cards, const Launch& launch) {
    constexpr Seconds until_deadline{1e6};
    const auto is_in_whole_sets = [&](const Card& card) {
        const std::vector<Card> alike = with_request_of(card, cards);
        const std::vector<int> ids = ids_on(alike);
        return has_every_rank(alike, launch) &&
               std::count(ids.begin(), ids.end(), card.report.rank.local_id) == std::count(ids.begin(), ids.end(), 0);
    };
    if (has_repeats(cards) ? !all(cards, is_in_whole_sets) : !has_every_rank(cards, launch)) return until_deadline;
    const bool may_be_two_programs = !has_repeats(cards) && with_request_of(cards.front(), cards).size() < cards.size();
    const bool may_be_more = !launch.local_size && !has_last_rank(cards, launch);
    return may_be_two_programs || may_be_more ? quiet_spell : Seconds{0};
}

/// The leader only passes on what it has heard, so each rank can make its own decision from the same cards. The node's
/// reading comes last.
Message lead(Meeting& meeting, const Launch& launch, const Card& own, const NodeReading& node,
             const Deadline& deadline) {
    std::vector<Card> cards{own};
    const auto patience = [&](const std::vector<Message>& messages) {
        while (cards.size() <= messages.size()) cards.push_back(unpack<Card>(messages[cards.size() - 1].at(0)));
        return patience_with(cards, launch);
    };
    const std::vector<Message> messages = meeting.collect(deadline, patience);
    Message heard = mapped(messages, [](const Message& message) { return message.at(0); });
    append(heard, {pack(own), pack(node)});
    for (std::size_t guest = 0; guest < messages.size(); ++guest)
        meeting.reply(guest, heard, Deadline::after(reply_time));
    return heard;
}

Message exchange_cards(const Launch& launch, const Card& own, Seconds patience,
                       const std::function<NodeReading()>& read) {
    const Deadline deadline = Deadline::after(patience);
    // A guest must not leave while the leader, which may be more patient, still counts it.
    const Deadline reply = Deadline::after(std::max(patience * 2, Seconds{60}));
    do {
        Meeting meeting(launch.key + "/exec", std::nullopt);
        if (meeting.is_leader()) return lead(meeting, launch, own, read(), deadline);
        if (const std::optional<Message> heard = meeting.ask({pack(own)}, reply)) return *heard;
    } while (!deadline.passed());  // The leader has died, or had just finished.
    return {pack(own), pack(read())};
}

}  // namespace

Roll call_roll(const Launch& launch, const Card& own, Seconds patience, const std::function<NodeReading()>& read) {
    Message heard = exchange_cards(launch, own, patience, read);
    const auto node = unpack<NodeReading>(heard.back());
    heard.pop_back();
    std::vector<Card> cards = mapped(heard, unpack<Card>);
    if (has_repeats(cards)) cards = with_request_of(own, cards);
    const auto id_of = [](const Card& card) { return card.report.rank.local_id; };
    std::stable_sort(cards.begin(), cards.end(), [&](const Card& a, const Card& b) { return id_of(a) < id_of(b); });
    cards.erase(
        std::unique(cards.begin(), cards.end(), [&](const Card& a, const Card& b) { return id_of(a) == id_of(b); }),
        cards.end());
    return {cards, has_every_rank(cards, launch), node};
}

NodeReading read_node_with_others(const Launch& launch, const Environment& environment) {
    Meeting meeting(launch.key + "/node", launch.local_size);
    if (const std::optional<Message> answer = meeting.ask({}, Deadline::after(Seconds{2})))
        return unpack<NodeReading>(answer->at(0));
    NodeReading node = read_node(environment);
    const std::size_t guests =
        meeting.collect(Deadline::after(quiet_spell), [](const auto&) { return Seconds{0}; }).size();
    const Message answer{guests == 0 ? "" : pack(node)};
    for (std::size_t guest = 0; guest < guests; ++guest) meeting.reply(guest, answer, Deadline::after(reply_time));
    return node;
}

}  // namespace stepcheck
