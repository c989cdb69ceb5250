// Seeded runs of the parsers on text made of their own tokens. Under the sanitizers they also look for memory faults.

#include <random>

#include "base/host_list.h"
#include "base/lists.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

std::vector<std::string> token_soup(int count, std::vector<std::string> tokens) {
    append(tokens, {"0", "1", "7", "09", "64", ",", ",", "-", " ", "99999999999999999999", "2147483647",
                    std::string(1, '\0'), "\xff"});
    std::mt19937 random(count);
    std::vector<std::string> texts(count);
    for (std::string& text : texts) {
        for (auto length = random() % 9; length > 0; --length) text += tokens[random() % tokens.size()];
    }
    return texts;
}

TEST(Fuzz, CpuListsAreRefusedOrSurviveTheirTextForm) {
    int accepted = 0;
    for (const std::string& text : token_soup(20'000, {"8191", "8192", "2", "3"})) {
        const Fact<CpuSet> set = CpuSet::parse(text);
        if (!set) continue;
        ++accepted;
        EXPECT_EQ(CpuSet::parse(to_string(*set)).value(), *set) << text;
    }
    EXPECT_GT(accepted, 1000);
}

TEST(Fuzz, HostListsAreRefusedOrSurviveFolding) {
    int with_ranges = 0;
    for (const std::string& text : token_soup(20'000, {"[", "]", "[", "]", "nid", "[1-3]", "[08-11]", "."})) {
        const auto hosts = expand_host_list(text);
        if (!hosts) continue;
        with_ranges += hosts->size() > 2 ? 1 : 0;
        EXPECT_EQ(sorted_set(expand_host_list(fold_host_list(*hosts)).value()), sorted_set(*hosts)) << text;
    }
    EXPECT_GT(with_ranges, 1000);
}

TEST(Fuzz, VisibilityListsOnlyEverKeepDistinctGpusThatWereOffered) {
    const Hardware hardware = site_node("lumi");
    const std::vector<std::string> texts = token_soup(10'000, {"GPU-", "0x", "+", "\"", "2", "3"});
    int keeping = 0;
    for (std::size_t i = 1; i < texts.size(); ++i) {
        Rank rank;
        rank.denied_gcds = {static_cast<int>(i % 8)};
        rank.variables = {{"ROCR_VISIBLE_DEVICES", texts[i]}, {"HIP_VISIBLE_DEVICES", texts[i - 1]}};
        for (const Filter& filter : trace_visibility(hardware, rank).filters) {
            keeping += filter.kept.empty() ? 0 : 1;
            EXPECT_EQ(sorted_set(filter.kept).size(), filter.kept.size()) << filter.value;
            EXPECT_TRUE(all(filter.kept, [&](int gcd) { return has(filter.offered, gcd); })) << filter.value;
        }
    }
    EXPECT_GT(keeping, 100);
}

}  // namespace
}  // namespace stepcheck::test
