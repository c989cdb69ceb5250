#include "plan/region_search.h"

#include <bit>

#include "base/lists.h"

namespace stepcheck {
namespace {

using RegionSet = unsigned;

struct Claim {
    RegionSet regions;
    int cores;
};

class RegionSearch {
public:
    RegionSearch(std::vector<Region> regions, int ranks, int cores_each, int gpus_each)
        : regions_(std::move(regions)), cores_each_(cores_each) {
        for (RegionSet set = 1; set < RegionSet{1} << regions_.size(); ++set) {
            if (std::popcount(set) <= gpus_each && cores_in(set) >= cores_each) choices_.push_back(set);
        }
        sort_by(choices_, [](RegionSet one) { return std::popcount(one); });
        most_ = std::min(ranks, cores_in(~RegionSet{0}) / cores_each);
    }

    std::vector<std::vector<int>> run(int to_beat) {
        if (to_beat < most_) extend(0);
        if (count_of(best_) <= to_beat) return {};
        claims_ = best_;
        std::vector<std::vector<int>> shares;
        for (Claim& claim : claims_) shares.push_back(settle(claim));
        return shares;
    }

private:
    static bool is_in(int region, RegionSet set) { return ((set >> region) & 1U) != 0; }

    int cores_in(RegionSet set) const {
        int cores = 0;
        for (int r = 0; r < count_of(regions_); ++r) cores += is_in(r, set) ? regions_[r].cores : 0;
        return cores;
    }

    /// Hall's condition: the claims can all be met if no set of regions is asked for more than it has.
    bool claims_fit() const {
        for (RegionSet set = 1; set < RegionSet{1} << regions_.size(); ++set) {
            int asked = 0;
            for (const Claim& claim : claims_) asked += (claim.regions & ~set) == 0 ? claim.cores : 0;
            if (asked > cores_in(set)) return false;
        }
        return true;
    }

    /// Says whether every region still has the GPUs that are claimed of it.
    bool add_gpus(RegionSet set, int change) {
        for (int r = 0; r < count_of(regions_); ++r) regions_[r].gpus += is_in(r, set) ? change : 0;
        return all(regions_, [](const Region& region) { return region.gpus >= 0; });
    }

    void extend(std::size_t first_choice) {
        if (claims_.size() > best_.size()) best_ = claims_;
        for (std::size_t i = first_choice; i < choices_.size() && count_of(best_) < most_ && steps_left_ > 0; ++i) {
            claims_.push_back({choices_[i], cores_each_});
            if (add_gpus(choices_[i], -1) && --steps_left_ >= 0 && claims_fit()) extend(i);
            add_gpus(choices_[i], 1);
            claims_.pop_back();
        }
    }

    /// Takes from each region in turn as much as leaves enough for the other claims.
    std::vector<int> settle(Claim& claim) {
        std::vector<int> share(regions_.size());
        for (int r = 0; r < count_of(regions_); ++r) {
            while (is_in(r, claim.regions) && claim.cores > 0 && regions_[r].cores > 0) {
                --claim.cores;
                --regions_[r].cores;
                if (!claims_fit()) {
                    ++claim.cores;
                    ++regions_[r].cores;
                    break;
                }
                ++share[r];
            }
        }
        return share;
    }

    std::vector<Region> regions_;
    int cores_each_;
    int most_ = 0;
    int steps_left_ = 20'000;
    std::vector<RegionSet> choices_;
    std::vector<Claim> claims_;
    std::vector<Claim> best_;
};

}  // namespace

std::vector<std::vector<int>> search_regions(const std::vector<Region>& regions, int ranks, int cores_each,
                                             int gpus_each, int to_beat) {
    constexpr std::size_t most_regions = 8;
    if (regions.size() > most_regions) return {};
    return RegionSearch(regions, ranks, cores_each, gpus_each).run(to_beat);
}

}  // namespace stepcheck
