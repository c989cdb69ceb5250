#include "probe/node/nvidia.h"

#include "derive/visibility.h"
#include "probe/node/hardware.h"
#include "support/assertions.h"
#include "support/files.h"

namespace stepcheck::test {
namespace {

const std::string h100_uuid = "GPU-0123abcd-5074-fa19-ca23-ab59d91f56b3";

PciAddress on_bus_number(unsigned bus) { return {0, bus, 0, 0}; }

std::vector<int> cuda_sees(const Hardware& hardware, const Environment& variables) {
    Rank rank;
    rank.variables = variables;
    return trace_visibility(hardware, rank).result();
}

/// Whether driver 580 gave the one H100 of a machine for each value. Only the UUID's digits were changed.
TEST(CudaVisibility, AgreesWithTheRealDriver) {
    Hardware hardware;
    add_nvidia_gpus(hardware, {{on_bus_number(6), "H100", h100_uuid, 0}}, {});
    const std::vector<std::string> keeping{"0",
                                           "0,1",
                                           "0,-1",
                                           " 0",
                                           "0 ",
                                           "00",
                                           "0x0",
                                           "0a",
                                           "+0",
                                           "0,",
                                           "0,,0",
                                           "0,x,0",
                                           "0-1",
                                           "0,1,0",
                                           h100_uuid,
                                           "GPU-0123",
                                           "GPU-0",
                                           "GPU-0123ABCD-5074-FA19-CA23-AB59D91F56B3",
                                           h100_uuid + "x",
                                           h100_uuid + ",0",
                                           "0," + h100_uuid};
    const std::vector<std::string> losing{"",
                                          "1",
                                          "0,0",
                                          "1,0",
                                          "-1",
                                          ",0",
                                          "\"0\"",
                                          "GPU-",
                                          "gpu" + h100_uuid.substr(3),
                                          h100_uuid + "," + h100_uuid,
                                          "MIG-1"};
    for (const std::string& value : keeping) {
        EXPECT_THAT(cuda_sees(hardware, {{"CUDA_VISIBLE_DEVICES", value}}), ElementsAre(0)) << value;
    }
    for (const std::string& value : losing) {
        EXPECT_THAT(cuda_sees(hardware, {{"CUDA_VISIBLE_DEVICES", value}}), IsEmpty()) << value;
    }
    EXPECT_THAT(cuda_sees(hardware, {{"CUDA_DEVICE_ORDER", "foo"}}), IsEmpty());
    EXPECT_THAT(cuda_sees(hardware, {{"ROCR_VISIBLE_DEVICES", "5"}, {"HIP_VISIBLE_DEVICES", "5"}}), ElementsAre(0));
}

TEST(NvidiaGpus, AreReadFromTheDriver) {
    const ScratchDirectory proc;
    proc.write("0000:06:00.0/information", "Model: \t\t NVIDIA H100 80GB HBM3\nIRQ:   \t\t 41\nGPU UUID: \t " +
                                               h100_uuid + "\nDevice Minor: \t 3\n");
    EXPECT_THAT(read_nvidia_gpus({}, proc.path()),
                ElementsAre(NvidiaGpu{on_bus_number(6), "NVIDIA H100 80GB HBM3", h100_uuid, 3}));
}

TEST(NvidiaGpus, AreNumberedByAddressAndCountedWithinTheCgroup) {
    Hardware hardware;
    add_nvidia_gpus(hardware,
                    {{on_bus_number(9), "", "", 0}, {on_bus_number(3), "", "", 2}, {on_bus_number(5), "", "", 1}}, {});
    Rank rank;
    rank.denied_gcds = denied_gcds(hardware, {0, 1});
    rank.variables = {{"CUDA_VISIBLE_DEVICES", "1,0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};
    EXPECT_THAT(trace_visibility(hardware, rank).result(), ElementsAre(2, 1));
}

TEST(NvidiaGpus, ComeFromTheRuntimeWhereNothingElseShowsThem) {
    Rank rank;
    rank.runtime = GpuRuntime{Api::cuda, {13, 0, 0}, ""};
    rank.devices = std::vector<RuntimeDevice>{{on_bus_number(4), "H200"}};
    Hardware hardware;
    add_nvidia_gpus(hardware, {}, {rank, rank});
    EXPECT_EQ(hardware.gpus.size(), 1);
    EXPECT_THAT(denied_gcds(hardware, {}), IsEmpty());
}

}  // namespace
}  // namespace stepcheck::test
