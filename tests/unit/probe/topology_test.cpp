#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "derive/locality.h"
#include "os/child.h"
#include "os/files.h"
#include "probe/node/hardware.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"
#include "support/topologies.h"

namespace stepcheck::test {
namespace {

class Dumps : public ::testing::Test {
protected:
    void SetUp() override {
        if (!shared_path("data/topologies")) GTEST_SKIP() << "the topology dumps are not here";
    }

    static Hardware from_hwloc(const std::string& file) { return recorded_node(file).value_or(Hardware{}); }

    /// The driver's dumps have no CPU topology, so they are joined to two made-up NUMA domains.
    static Hardware from_kfd(const std::string& name) {
        const ScratchDirectory scratch;
        const std::string archive = shared_path("data/topologies/kfd/" + name + ".tar.gz").value_or("");
        Child tar = Child::spawn({"tar", "-xf", archive, "-C", scratch.path(), "--exclude=caches"}, own_environment());
        EXPECT_TRUE(tar.finish(Deadline::never()).succeeded());
        Topology topology;
        topology.hardware.numa = {{0, CpuSet{0}}, {1, CpuSet{1}}};
        return assemble_hardware(topology, read_kfd_gpus({}, scratch.path()), {}, read_gpu_models(Environment()));
    }

    template <class Field>
    static std::string each_gpu(const Hardware& hardware, Field field) {
        return join(mapped(hardware.gpus, [&](const Gpu& gpu) { return strfmt("{}", field(gpu)); }), " ");
    }
    static std::string buses(const Hardware& hardware) {
        return each_gpu(hardware, [](const Gpu& gpu) { return strfmt("{:02x}", gpu.pci.bus); });
    }
    static std::string domains(const Hardware& hardware) {
        return each_gpu(hardware,
                        [&](const Gpu& gpu) { return number_ranges(numa_domains_of(hardware, gpu.nearest_cpus)); });
    }
};

TEST_F(Dumps, EveryHwlocFileHasItsPublishedCounts) {
    // NUMA domains, L3 groups, cores, hardware threads and GPUs.
    const std::map<std::string, std::string> expected{
        {"tioga-mi250x.xml", "4 8 64 128 8"},          {"tuolumne-mi300a-spx.xml", "4 12 96 192 4"},
        {"tuolumne-mi300a-tpx.xml", "4 12 96 192 12"}, {"tuolumne-mi300a-cpx.xml", "4 12 96 192 24"},
        {"corona-4gpu.xml", "8 16 48 96 4"},           {"corona-8gpu.xml", "2 16 48 96 8"},
        {"corona-8gpu-v1.xml", "2 16 48 96 8"},        {"corona11-opencl-v1.xml", "8 16 48 96 4"},
        {"chimera-mixed.xml", "2 8 32 64 2"},          {"ipa20-nvidia.xml", "8 2 112 224 4"},
        {"lassen-power9.xml", "2 20 40 160 4"},        {"quartz-cpu-only.xml", "2 2 36 36 0"},
        {"knl-snc4-flat-v1.xml", "8 0 68 272 0"},      {"16amd64-8n2c-cpusets.xml", "5 0 10 10 0"},
        {"16em64t-4s2c2t-offlines.xml", "1 4 6 7 0"}};
    const std::vector<std::string> files = list_directory(shared_path("data/topologies/hwloc").value_or(""));
    EXPECT_EQ(files.size(), expected.size());
    for (const std::string& file : files) {
        const Hardware node = from_hwloc(file);
        EXPECT_EQ(strfmt("{} {} {} {} {}", node.numa.size(), node.l3_groups.size(), node.cores.size(),
                         all_cpus(node).size(), node.gpus.size()),
                  expected.at(file))
            << file;
        for (const CpuSet& core : node.cores) EXPECT_LE(numa_domains_of(node, core).size(), 1U) << file;
        for (const Gpu& gpu : node.gpus) EXPECT_FALSE(gpu.nearest_cpus.empty()) << file;
    }
}

TEST_F(Dumps, TheShippedBoardsAreTheRecordedOnes) {
    for (const auto& [site, file] :
         {std::pair("lumi", "tioga-mi250x.xml"), std::pair("tuolumne", "tuolumne-mi300a-spx.xml")}) {
        const Hardware shipped = site_node(site);
        const Hardware recorded = from_hwloc(file);
        EXPECT_EQ(recorded.board, shipped.board);
        EXPECT_TRUE(recorded.cores == shipped.cores && recorded.l3_groups == shipped.l3_groups &&
                    recorded.numa == shipped.numa)
            << site;
        EXPECT_TRUE(recorded.gpus == shipped.gpus) << site;
        const auto nic_places = [](const Hardware& node) {
            return mapped(node.nics,
                          [](const Nic& nic) { return to_string(nic.pci) + " " + to_string(nic.nearest_cpus); });
        };
        EXPECT_EQ(nic_places(recorded), nic_places(shipped));
    }
}

TEST_F(Dumps, EachGcdOfTiogaHasTheNicOfItsPackage) {
    const Hardware node = from_hwloc("tioga-mi250x.xml");
    EXPECT_EQ(each_gpu(node, [&](const Gpu& gpu) { return nearest_nic(node, gpu)->name; }),
              "hsi0 hsi0 hsi1 hsi1 hsi2 hsi2 hsi3 hsi3");
}

TEST_F(Dumps, PartitionsShareTheirDevice) {
    const Hardware node = from_hwloc("tuolumne-mi300a-tpx.xml");
    EXPECT_EQ(each_gpu(node, [](const Gpu& gpu) { return strfmt("{}.{}", gpu.package, gpu.partition); }),
              "0.0 0.1 0.2 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 3.2");
    EXPECT_EQ(domains(node), "0 0 0 1 1 1 2 2 2 3 3 3");
}

TEST_F(Dumps, Mi210sKeepTheDriversOrderAndTheirTwoHives) {
    const Hardware node = from_kfd("mi210-8gpu-two-hives");
    EXPECT_EQ(buses(node), "63 43 03 26 e3 c3 83 a3");
    EXPECT_EQ(domains(node), "0 0 0 0 1 1 1 1");
    EXPECT_EQ(node.gpus[0].model + " " + node.gpus[0].gfx, "MI210 gfx90a");
    EXPECT_EQ(node.links.size(), 12U);
    EXPECT_TRUE(all(node.links, [](const GpuLink& link) { return link.from / 4 == link.to / 4; }));
}

TEST_F(Dumps, PartitionedMi300sAreEightDevices) {
    for (const auto& [name, count, model] :
         {std::tuple("mi300x-cpx", 63U, "MI300X"), std::tuple("mi308x-32part", 32U, "MI308X")}) {
        const Hardware node = from_kfd(name);
        ASSERT_EQ(node.gpus.size(), count);
        EXPECT_EQ(node.gpus.back().package, 7);
        EXPECT_EQ(node.gpus[3].partition, 3);
        EXPECT_EQ(
            sorted_set(mapped(node.gpus, [](const Gpu& gpu) { return std::pair(gpu.pci, gpu.partition); })).size(),
            count);
        EXPECT_TRUE(all(node.gpus, [&, wanted = model](const Gpu& gpu) {
            return gpu.pci.function == 0 && gpu.model == wanted && gpu.gfx == "gfx942" &&
                   gpu.nearest_cpus == CpuSet{gpu.package / 4};
        })) << name;
    }
}

TEST_F(Dumps, AnOldKernelWithoutDomainOrTargetIsRead) {
    const Hardware node = from_kfd("vega10-old-kernel");
    ASSERT_EQ(node.gpus.size(), 2U);
    EXPECT_EQ(to_string(node.gpus[0].pci) + " " + node.gpus[0].gfx, "0000:19:00.0 gfx900");
}

TEST(TopologyFile, RefusesOtherXml) {
    EXPECT_THAT(refusal([] { parse_topology("<system version=\"2\"></system>", "rccl.xml"); }),
                HasSubstr("rccl.xml: not an XML topology"));
}

}  // namespace
}  // namespace stepcheck::test
