#pragma once

#include "model/modules.h"
#include "probe/software/rocm_install.h"

namespace stepcheck {

// The ways in which an environment points at ROCm.

std::vector<StalePath> find_stale_paths(const Target& target);

/// `home` is the installation in which to look for what PATH does not lead to, and may be null.
Toolchain probe_toolchain(const Target& target, const std::vector<Module>& modules, const RocmInstall* home,
                          RocmFinder& finder);

}  // namespace stepcheck
