#include "check/attribution.h"

#include <unordered_set>

namespace stepcheck {
namespace {

/// The ranks and hosts for which a cause was found.
class Extent {
public:
    explicit Extent(const Found& cause) {
        for (const Occurrence& occurrence : cause.occurrences) {
            const Finding& finding = occurrence.finding;
            if (cause.is_muted || finding.severity == Severity::note) continue;
            ranks_.insert(finding.ranks.begin(), finding.ranks.end());
            hosts_.insert(finding.hosts.begin(), finding.hosts.end());
            if (finding.ranks.empty()) whole_hosts_.insert(finding.hosts.begin(), finding.hosts.end());
        }
    }

    enum class Taken { nothing, some, all };

    Taken take_out_of(Finding& effect) const {
        const auto within = [&](const std::unordered_set<std::string>& names) {
            return !effect.hosts.empty() &&
                   all(effect.hosts, [&](const std::string& host) { return names.contains(host); });
        };
        if (within(effect.ranks.empty() ? hosts_ : whole_hosts_)) return Taken::all;
        if (std::erase_if(effect.ranks, [&](int rank) { return ranks_.contains(rank); }) == 0) return Taken::nothing;
        return effect.ranks.empty() ? Taken::all : Taken::some;
    }

private:
    std::unordered_set<int> ranks_;
    std::unordered_set<std::string> hosts_;
    std::unordered_set<std::string> whole_hosts_;
};

/// That one check's finding has absorbed some of another's. Both are positions in the list of all.
struct Absorption {
    int cause = 0;
    int effect = 0;
    Consequence consequence;
};

void absorb(std::vector<Occurrence>& occurrences, const Extent& extent, std::string_view cause_id,
            Absorption absorption, std::vector<Absorption>& absorptions) {
    std::optional<Consequence> gravest;
    std::erase_if(occurrences, [&](Occurrence& occurrence) {
        Finding& finding = occurrence.finding;
        if (finding.possible_causes && !has(*finding.possible_causes, cause_id)) return false;
        const Extent::Taken taken = extent.take_out_of(finding);
        if (taken != Extent::Taken::nothing && (!gravest || gravest->severity < finding.severity))
            gravest = Consequence{absorption.consequence.id, finding.severity, finding.summary};
        return taken == Extent::Taken::all;
    });
    if (gravest) absorptions.push_back({absorption.cause, absorption.effect, *gravest});
}

/// The cause itself if any of it is left, and else the one that absorbed it.
int shown_cause(int cause, const std::vector<Found>& found, const std::vector<Absorption>& absorptions) {
    while (found[cause].occurrences.empty()) {
        cause = find_by(absorptions, &Absorption::effect, cause)->cause;
    }
    return cause;
}

void add_consequence(std::vector<Consequence>& list, const Consequence& consequence) {
    Consequence* const same = find_by(list, &Consequence::id, consequence.id);
    if (same == nullptr) {
        list.push_back(consequence);
    } else if (same->severity < consequence.severity) {
        *same = consequence;
    }
}

}  // namespace

void attribute_to_causes(std::vector<Found>& found) {
    // A cause that is absorbed in its turn still explains its own effects, so all extents are taken first.
    const std::vector<Extent> extents = mapped(found, [](const Found& one) { return Extent(one); });
    std::vector<Absorption> absorptions;
    for (int effect = 0; effect < count_of(found); ++effect) {
        const Check& check = *found[effect].check;
        for (const std::string_view id : check.explained_by) {
            const int cause = indices_where(found, [&](const Found& one) { return one.check->id == id; }).at(0);
            absorb(found[effect].occurrences, extents[cause], id, {cause, effect, {std::string(check.id)}},
                   absorptions);
        }
    }
    for (const Absorption& absorption : absorptions) {
        add_consequence(found[shown_cause(absorption.cause, found, absorptions)].consequences, absorption.consequence);
    }
}

}  // namespace stepcheck
