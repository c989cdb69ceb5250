#include <bit>
#include <map>
#include <random>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "derive/resources.h"
#include "os/files.h"
#include "plan/assignment.h"
#include "plan/planned_step.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"
#include "support/topologies.h"

namespace stepcheck::test {
namespace {

/// The fewest far ranks of any even spread, found by trying them all. It shares no code with the planner.
class Exhaustive {
public:
    Exhaustive(const Hardware& hardware, const Resources& resources, const Request& request) : request_(request) {
        for (const NumaDomain& domain : hardware.numa)
            cores_.push_back(core_count(hardware, domain.cpus & resources.cpus));
        std::map<unsigned, int> gpus;  // By the set of domains that they are near.
        for (const int gcd : resources.gcds) {
            unsigned domains = 0;
            for (int d = 0; d < count_of(cores_); ++d) {
                if (hardware.numa[d].cpus.intersects(hardware.gpus[gcd].nearest_cpus)) domains |= 1U << d;
            }
            ++gpus[domains];
        }
        const int each = request.ranks * request.gpus_per_rank.value_or(1) / count_of(resources.gcds);
        extra_seats_ = request.ranks * request.gpus_per_rank.value_or(1) - each * count_of(resources.gcds);
        for (const auto& [domains, count] : gpus) kinds_.push_back({domains, count * each, count * (each + 1)});
    }

    int fewest_far() { return request_.ranks - most_near(1); }

private:
    struct Kind {
        unsigned domains;
        int seats;
        int most_seats;
        int taken = 0;
    };

    /// By Hall's theorem the ranks find cores if, for each set of domains, those confined to it fit into it.
    bool fits() const {
        int extra = 0;
        for (const Kind& kind : kinds_) {
            if (kind.taken > kind.most_seats) return false;
            extra += std::max(kind.taken - kind.seats, 0);
        }
        for (unsigned set = 1; set < 1U << cores_.size(); ++set) {
            int room = 0;
            for (int d = 0; d < count_of(cores_); ++d) room += (set >> d & 1U) != 0 ? cores_[d] : 0;
            const auto confined =
                std::count_if(near_.begin(), near_.end(), [&](unsigned reach) { return (reach & ~set) == 0; });
            if (confined * request_.threads.value_or(1) > room) return false;
        }
        return extra <= extra_seats_;
    }

    /// Adds near ranks, each with one GPU of every kind in a set, in rising order of those sets.
    int most_near(unsigned from) {
        int best = count_of(near_);
        for (unsigned set = from; set < 1U << kinds_.size() && best < request_.ranks; ++set) {
            if (std::popcount(set) > request_.gpus_per_rank) continue;
            change(set, 1);
            if (fits()) best = std::max(best, most_near(set));
            change(set, -1);
        }
        return best;
    }

    void change(unsigned set, int step) {
        unsigned reach = 0;
        for (int k = 0; k < count_of(kinds_); ++k) {
            if ((set >> k & 1U) == 0) continue;
            kinds_[k].taken += step;
            reach |= kinds_[k].domains;
        }
        step > 0 ? near_.push_back(reach) : near_.pop_back();
    }

    const Request& request_;
    std::vector<int> cores_;
    std::vector<Kind> kinds_;
    std::vector<unsigned> near_;
    int extra_seats_ = 0;
};

void expect_sound(const Hardware& hardware, const Resources& resources, const Plan& plan) {
    CpuSet used;
    std::map<int, int> load;
    for (const Placement& rank : plan.ranks) {
        EXPECT_EQ(rank.cpus.size(), plan.request.threads);
        EXPECT_FALSE(used.intersects(rank.cpus));
        used |= rank.cpus;
        EXPECT_EQ(count_of(sorted_set(rank.gcds)), plan.request.gpus_per_rank);
        for (const int gcd : rank.gcds) ++load[gcd];
    }
    EXPECT_EQ(count_of(plan.ranks), plan.request.ranks);
    EXPECT_TRUE(resources.cpus.contains(used)) << "no reserved core";
    EXPECT_TRUE(all(load, [&](const auto& entry) { return has(resources.gcds, entry.first); }));
    EXPECT_THAT(alarms(planned_step(hardware, resources, plan, Site{})), IsEmpty());
    if (plan.request.gpus_per_rank > 0 && !plan.request.uses_siblings && !plan.request.ranks_per_gpu &&
        plan.request.ranks <= 16) {
        EXPECT_EQ(count_flaws(hardware, plan.ranks).far, Exhaustive(hardware, resources, plan.request).fewest_far());
    }
}

void expect_plan_or_nearest(const Hardware& hardware, const Resources& resources, const Request& request) {
    SCOPED_TRACE(strfmt("{} ranks, {} threads, {} GPUs each, {} on each, on CPUs {} and GCDs {}", request.ranks,
                        request.threads.value_or(0), request.gpus_per_rank.value_or(-1),
                        request.ranks_per_gpu.value_or(0), to_string(resources.cpus), number_ranges(resources.gcds)));
    auto plan = make_plan(hardware, resources, request);
    if (!plan) {
        ASSERT_TRUE(plan.error().nearest);
        plan = make_plan(hardware, resources, plan.error().nearest.value_or(request));
        ASSERT_TRUE(plan);
    }
    expect_sound(hardware, resources, *plan);
}

/// Common shapes on the whole node less the first core of each L3 group, then random ones on random parts of it.
void expect_good_plans(const Hardware& hardware, int random_shapes) {
    Resources whole = whole_node_resources(hardware, Site{});
    for (const CpuSet& group : hardware.l3_groups) {
        if (core_count(hardware, group) > 3) whole.cpus -= whole_cores(hardware, {group.first()});
    }
    for (const int ranks : {1, 2, 3, 4, 8, 12, 24}) expect_plan_or_nearest(hardware, whole, {ranks});
    expect_plan_or_nearest(hardware, whole, {4, 2, {}, 2});
    std::mt19937 random(hardware.cores.size());
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    for (int shape = 0; shape < random_shapes; ++shape) {
        Resources part = whole;
        if (shape % 2 == 1) {
            for (const CpuSet& group : hardware.l3_groups) {
                if (up_to(3) == 1 && !group.contains(part.cpus)) part.cpus -= group;
            }
            std::erase_if(part.gcds, [&](int) { return up_to(3) == 1; });
        }
        const int ranks = up_to(shape % 3 == 0 ? 16 : 5);
        const int threads = up_to(core_count(hardware, part.cpus) / ranks + 2);
        expect_plan_or_nearest(hardware, part, {ranks, threads, up_to(5) - 1, {}, shape % 7 == 0});
    }
}

TEST(Plans, AreSoundAndBestOnTheShippedNodes) {
    for (const char* const site : {"lumi", "tuolumne"}) expect_good_plans(site_node(site), 400);
}

TEST(Plans, AreSoundAndBestOnEveryRecordedNode) {
    const auto folder = shared_path("data/topologies/hwloc");
    if (!folder) GTEST_SKIP() << "the topology dumps are not here";
    for (const std::string& file : list_directory(*folder)) {
        SCOPED_TRACE(file);
        expect_good_plans(recorded_node(file).value_or(Hardware{}), 60);
    }
}

TEST(Plans, KeepOffEachSitesReservedCores) {
    for (const std::string& name : site_names(Environment())) {
        const Site site = choose_site(Environment(), name);
        if (!site.node) continue;
        const auto plan = make_plan(*site.node, whole_node_resources(*site.node, site), {count_of(site.node->gpus)});
        for (const Placement& rank : plan.value().ranks)
            EXPECT_FALSE(rank.cpus.intersects(site.reserved_cores)) << site.name;
        EXPECT_EQ(count_flaws(*site.node, plan->ranks).off_l3, 0) << site.name;
    }
}

TEST(Plans, UseReservedCoresThatTheJobWasGrantedOnlyIfTheyMust) {
    const Hardware node = site_node("frontier");
    Resources resources = whole_node_resources(node, choose_site(Environment(), "frontier"));
    EXPECT_EQ(make_plan(node, resources, {8, 8}).error().nearest.value_or(Request{}).threads, 7);
    resources.spare = all_cpus(node) - resources.cpus;
    EXPECT_EQ(make_plan(node, resources, {8, 7})->ranks[0].cpus, cpus("1-7"));
    EXPECT_EQ(make_plan(node, resources, {8, 8})->ranks[0].cpus, cpus("0-7"));
}

TEST(Assignment, IsAsCheapAsTheBestPermutation) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; ++trial) {
        const int width = 1 + trial % 6;
        std::vector<std::vector<Cost>> costs(1 + random() % width, std::vector<Cost>(width));
        for (auto& row : costs) std::generate(row.begin(), row.end(), [&] { return random() % 20; });
        const auto total = [&](const std::vector<int>& columns) {
            Cost sum = 0;
            for (std::size_t row = 0; row < costs.size(); ++row) sum += costs[row][columns[row]];
            return sum;
        };
        std::vector<int> columns = numbers_below(width);
        Cost best = total(columns);
        while (std::next_permutation(columns.begin(), columns.end())) best = std::min(best, total(columns));
        const std::vector<int> chosen = cheapest_assignment(costs);
        EXPECT_EQ(sorted_set(chosen).size(), costs.size());
        EXPECT_EQ(total(chosen), best);
    }
}

}  // namespace
}  // namespace stepcheck::test
