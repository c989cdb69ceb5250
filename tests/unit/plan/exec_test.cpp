// Each rank of `stepcheck exec` gets what it asks for, apart from every other rank, or is refused.

#include <rapidcheck.h>

#include "base/lists.h"
#include "derive/locality.h"
#include "plan/own_share.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

const Hardware& lumi_node() {
    static const Hardware hardware = site_node("lumi");
    return hardware;
}

/// Ranks that srun has not bound, on a whole node.
Layout unbound_ranks(int count) {
    Layout layout = step_on(lumi_node(), std::vector<RankSpec>(count, {"0-127"})).layouts[0];
    layout.allocation.step_cpu_count = 128;
    return layout;
}

Request any_request() {
    const auto some = [](int low, int high) {
        return *rc::gen::arbitrary<bool>() ? std::optional(*rc::gen::resize(100, rc::gen::inRange(low, high)))
                                           : std::nullopt;
    };
    return {.threads = some(1, 20), .gpus_per_rank = some(0, 4), .uses_siblings = *rc::gen::arbitrary<bool>()};
}

void require_served_and_apart(const std::vector<Binding>& bindings, const std::vector<Request>& requests, int ranks) {
    CpuSet taken;
    std::vector<int> gcds;
    for (std::size_t i = 0; i < bindings.size(); ++i) {
        const CpuSet own = bindings[i].cpus.value_or(CpuSet{});
        RC_ASSERT(!own.empty() && !taken.intersects(own));
        RC_ASSERT(own.size() == requests[i].threads.value_or(own.size()));
        const int gpus = count_of(bindings[i].gcds);
        RC_ASSERT(gpus == requests[i].gpus_per_rank.value_or(std::max(gpus, 1)));
        taken |= own;
        append(gcds, bindings[i].gcds);
    }
    if (ranks <= 8) RC_ASSERT(sorted_set(gcds).size() == gcds.size());
}

TEST(OwnShare, RanksThatNeverHearOfEachOtherKeepApartWhateverTheyAsk) {
    EXPECT_TRUE(rc::check([] {
        const int ranks = *rc::gen::resize(100, rc::gen::inRange(2, 13));
        const Layout whole = unbound_ranks(ranks);
        std::vector<Binding> bindings;
        std::vector<Request> requests;
        for (const Rank& rank : whole.ranks) {
            Layout own = whole;
            own.ranks = {rank};
            Request request = any_request();
            request.ranks = ranks;
            const OwnShare share = find_own_share(lumi_node(), own, Site{}, request, Start::task_with_common_mask);
            RC_ASSERT(share.binding || !share.suffices);
            if (!share.binding) continue;
            bindings.push_back(*share.binding);
            requests.push_back(request);
        }
        require_served_and_apart(bindings, requests, ranks);
    }));
}

TEST(OwnShare, SufficesWhereItIsWhatTheRanksWouldAgreeOn) {
    const Site lumi = choose_site(Environment(), "lumi");
    for (const int ranks : {2, 4, 8}) {
        const Layout whole = unbound_ranks(ranks);
        const std::vector<Binding> agreed = bind_ranks(lumi_node(), whole, lumi, std::vector<Request>(ranks)).value();
        for (int i = 0; i < ranks; ++i) {
            Layout own = whole;
            own.ranks = {whole.ranks[i]};
            const OwnShare share = find_own_share(lumi_node(), own, lumi, {ranks}, Start::task_with_common_mask);
            EXPECT_TRUE(share.suffices);
            EXPECT_TRUE(share.binding == agreed[i]);
        }
    }
}

TEST(BindRanks, ServesUnlikeRequestsOrRefusesThoseThatCannotFit) {
    EXPECT_TRUE(rc::check([] {
        const int ranks = *rc::gen::resize(100, rc::gen::inRange(2, 9));
        std::vector<Request> requests;
        int threads = 0;
        int gpus = 0;
        for (int i = 0; i < ranks; ++i) {
            threads += requests.emplace_back(any_request()).threads.value_or(1);
            gpus += requests.back().gpus_per_rank.value_or(1);
        }
        const auto bindings = bind_ranks(lumi_node(), unbound_ranks(ranks), Site{}, requests);
        if (threads <= 64 && gpus <= 8) RC_ASSERT(bindings.has_value());
        if (bindings) require_served_and_apart(*bindings, requests, ranks);
    }));
}

TEST(BindRanks, PutsTheCoresBesideTheGpuThatACgroupFixes) {
    for (const std::vector<int>& fixed : {numbers_below(8), {7, 0, 3}, {2, 2, 2, 5}}) {
        Snapshot step = step_on(lumi_node(), mapped(fixed, [](int gcd) { return RankSpec{"0-127", {gcd}}; }));
        confine_to_own_gpus(step);
        const std::vector<Binding> bindings =
            bind_ranks(lumi_node(), step.layouts[0], Site{}, std::vector<Request>(fixed.size(), {.threads = 2}))
                .value();
        for (std::size_t i = 0; i < fixed.size(); ++i) {
            EXPECT_THAT(bindings[i].gcds, ElementsAre(fixed[i]));
            EXPECT_EQ(distance(lumi_node(), bindings[i].cpus.value_or(CpuSet{}), {fixed[i]}), Distance::nearest);
        }
    }
}

}  // namespace
}  // namespace stepcheck::test
