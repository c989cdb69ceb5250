#pragma once

// Limits, networks and file systems that a job depends on. Each is looked at only where the job shows a sign of it.

#include <optional>
#include <vector>

#include "model/app.h"
#include "model/shell.h"

namespace stepcheck {

std::optional<LockedMemory> read_locked_memory(const Environment& environment);
std::optional<RcclNetwork> read_rccl_network(const Environment& environment, const std::optional<App>& app,
                                             const std::optional<Version>& release);
std::vector<SharedCache> find_shared_caches(const Environment& environment, const std::optional<App>& app);

/// Whether the IOMMU translates the addresses of an AMD GPU, as it does without iommu=pt.
bool iommu_translates_gpu();

}  // namespace stepcheck
