#pragma once

#include "model/software.h"
#include "probe/software/rocm_tables.h"
#include "probe/target.h"

namespace stepcheck {

/// The driver and the limits. The other two members take longer, and are left to the functions below.
Kernel probe_kernel(const Target& target, const RocmTables& tables);

std::optional<bool> read_sramecc(const Target& target);
/// Whether the IOMMU translates the addresses of an AMD GPU, as it does without iommu=pt.
bool iommu_translates_gpu(const Target& target);

}  // namespace stepcheck
