#include "probe/software/kernel.h"

#include <sys/resource.h>

#include "probe/node/kfd.h"
#include "probe/process/scheduler.h"

namespace stepcheck {
namespace {

std::optional<LockedMemory> read_locked_memory(const Target& target) {
    rlimit limit{};
    if (target.list("/sys/class/infiniband").empty() ||
        ::prlimit(std::max(target.process, 0), RLIMIT_MEMLOCK, nullptr, &limit) != 0) {
        return std::nullopt;
    }
    const auto kibibytes = [](rlim_t bytes) {
        return bytes == RLIM_INFINITY ? -1 : static_cast<long long>(bytes >> 10);
    };
    return LockedMemory{kibibytes(limit.rlim_cur), kibibytes(limit.rlim_max)};
}

}  // namespace

Kernel probe_kernel(const Target& target, const RocmTables& tables) {
    Kernel kernel;
    kernel.driver = target.value("/sys/module/amdgpu/version");
    if (!kernel.driver)
        kernel.driver = unknown(target.exists("/sys/module/amdgpu") ? "the amdgpu driver states no version"
                                                                    : "the amdgpu driver is not loaded");
    const auto row = tables.drivers.find(kernel.driver.and_then(Version::parse).value_or(Version{}));
    if (row != tables.drivers.end()) kernel.driver_window = row->second;
    if (is_on_a_jobs_node(target.variables)) kernel.locked_memory = read_locked_memory(target);
    return kernel;
}

std::optional<bool> read_sramecc(const Target& target) {
    for (const KfdGpu& gpu : read_kfd_gpus(target)) {
        if (gpu.readable) return gpu.has_sramecc;
    }
    return std::nullopt;
}

bool iommu_translates_gpu(const Target& target) {
    const std::string driver = "/sys/bus/pci/drivers/amdgpu/";
    return any(target.list(driver), [&](const std::string& device) {
        return target.value(driver + device + "/iommu_group/type").value_or("").starts_with("DMA");
    });
}

}  // namespace stepcheck
