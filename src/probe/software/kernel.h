#pragma once

#include "model/software.h"
#include "probe/software/rocm_tables.h"

namespace stepcheck {

/// The driver and the limits. The other two members take longer, and are left to the functions below.
Kernel probe_kernel(const Environment& environment, const RocmTables& tables);

std::optional<bool> read_sramecc();
/// Whether the IOMMU translates the addresses of an AMD GPU, as it does without iommu=pt.
bool iommu_translates_gpu();

}  // namespace stepcheck
