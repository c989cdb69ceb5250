#include "probe/software/kernel.h"

#include <sys/resource.h>

#include "os/files.h"
#include "probe/node/kfd.h"
#include "probe/process/scheduler.h"

namespace stepcheck {
namespace {

std::optional<LockedMemory> read_locked_memory() {
    rlimit limit{};
    if (list_directory("/sys/class/infiniband").empty() || ::getrlimit(RLIMIT_MEMLOCK, &limit) != 0) {
        return std::nullopt;
    }
    const auto kibibytes = [](rlim_t bytes) {
        return bytes == RLIM_INFINITY ? -1 : static_cast<long long>(bytes >> 10);
    };
    return LockedMemory{kibibytes(limit.rlim_cur), kibibytes(limit.rlim_max)};
}

}  // namespace

Kernel probe_kernel(const Environment& environment, const RocmTables& tables) {
    Kernel kernel;
    kernel.driver = read_value("/sys/module/amdgpu/version");
    if (!kernel.driver)
        kernel.driver = unknown(path_exists("/sys/module/amdgpu") ? "the amdgpu driver states no version"
                                                                  : "the amdgpu driver is not loaded");
    const auto row = tables.drivers.find(kernel.driver.and_then(Version::parse).value_or(Version{}));
    if (row != tables.drivers.end()) kernel.driver_window = row->second;
    if (is_on_a_jobs_node(environment)) kernel.locked_memory = read_locked_memory();
    return kernel;
}

std::optional<bool> read_sramecc() {
    for (const KfdGpu& gpu : read_kfd_gpus()) {
        if (gpu.readable) return gpu.has_sramecc;
    }
    return std::nullopt;
}

bool iommu_translates_gpu() {
    const std::string driver = "/sys/bus/pci/drivers/amdgpu/";
    return any(list_directory(driver), [&](const std::string& device) {
        return read_value(driver + device + "/iommu_group/type").value_or("").starts_with("DMA");
    });
}

}  // namespace stepcheck
