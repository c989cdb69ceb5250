#include <rapidcheck.h>

#include <set>

#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/pci_address.h"
#include "base/version.h"
#include "support/assertions.h"

namespace stepcheck::test {
namespace {

std::set<int> random_cpus() { return *rc::gen::container<std::set<int>>(rc::gen::inRange(0, 300)); }

CpuSet as_cpu_set(const std::set<int>& members) {
    CpuSet cpus;
    for (const int cpu : members) cpus.insert(cpu);
    return cpus;
}

TEST(CpuSet, SurvivesItsTextForm) {
    EXPECT_TRUE(rc::check([] {
        const CpuSet cpus = as_cpu_set(random_cpus());
        RC_ASSERT(CpuSet::parse(to_string(cpus)).value() == cpus);
    }));
}

TEST(CpuSet, AgreesWithAPlainSet) {
    EXPECT_TRUE(rc::check([] {
        const std::set<int> left = random_cpus();
        const std::set<int> right = random_cpus();
        std::set<int> common;
        std::set<int> only_left;
        for (const int cpu : left) (right.contains(cpu) ? common : only_left).insert(cpu);
        RC_ASSERT((as_cpu_set(left) & as_cpu_set(right)) == as_cpu_set(common));
        RC_ASSERT(as_cpu_set(left) - as_cpu_set(right) == as_cpu_set(only_left));
        RC_ASSERT((as_cpu_set(left) | as_cpu_set(right)).size() == count_of(right) + count_of(only_left));
        RC_ASSERT(as_cpu_set(right).contains(as_cpu_set(left)) == only_left.empty());
        RC_ASSERT(as_cpu_set(right).intersects(as_cpu_set(left)) == !common.empty());
    }));
}

TEST(CpuSet, RefusesWhatIsNoList) {
    for (const char* const bad : {"a", "1,,2", "3-1", "-1", "1-", "0-99999999", "8192", "0-8000,0-8000,0-8000"}) {
        EXPECT_FALSE(CpuSet::parse(bad)) << bad;
    }
}

TEST(CpuSet, WritesSlurmMasks) {
    EXPECT_EQ(CpuSet::parse("49-55")->hex_mask(), "0xfe000000000000");
    EXPECT_EQ((CpuSet{1, 65}).hex_mask(), "0x20000000000000002");
}

TEST(HostList, FoldsAsSlurmDoes) {
    EXPECT_EQ(fold_host_list({"nid005001", "nid005000", "nid005003", "login"}), "login,nid[005000-005001,005003]");
    EXPECT_EQ(fold_host_list({"node10", "node9", "node9"}), "node[9-10]");
    EXPECT_THAT(expand_host_list("r[1-2]n[08-09],x").value(), ElementsAre("r1n08", "r1n09", "r2n08", "r2n09", "x"));
}

TEST(HostList, SurvivesFolding) {
    EXPECT_TRUE(rc::check([] {
        std::vector<std::string> hosts;
        for (const int number : random_cpus()) {
            const auto prefix = *rc::gen::element<std::string>("nid", "x1c0s", "a-");
            hosts.push_back(strfmt("{}{:0{}}{}", prefix, number, *rc::gen::inRange(1, 4), number % 7 ? "" : ".cm"));
        }
        RC_ASSERT(sorted_set(expand_host_list(fold_host_list(hosts)).value()) == sorted_set(hosts));
    }));
}

TEST(HostList, RefusesBadAndHugeLists) {
    for (const char* const bad : {"n[", "n]", "n[]", "n[2-1]", "n[a]", "n[0-999999999]", "a[0-999]b[0-999]"}) {
        EXPECT_FALSE(expand_host_list(bad)) << bad;
    }
}

TEST(PciAddress, KeepsDomainAndFunction) {
    EXPECT_EQ(to_string(PciAddress::parse("0003:C1:00.5").value()), "0003:c1:00.5");
    EXPECT_FALSE(PciAddress::parse("c1:00.0"));
    EXPECT_FALSE(PciAddress::parse("0000:1c1:00.0"));
}

TEST(Version, ReadsTheLeadingNumberAndComparesByValue) {
    EXPECT_EQ(to_string(Version::parse("6.3.1-48\n").value()), "6.3.1");
    EXPECT_LT(Version::parse("6.8.5").value(), Version::parse("6.10").value());
    EXPECT_FALSE(Version::parse("rocm"));
}

}  // namespace
}  // namespace stepcheck::test
