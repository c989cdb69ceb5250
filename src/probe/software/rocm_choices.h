#pragma once

// The ways in which an environment points at ROCm.

#include "model/shell.h"
#include "probe/software/rocm_install.h"

namespace stepcheck {

/// The program that a shell would run for `name`. Empty if there is none.
std::string find_on_path(const Environment& environment, const std::string& name);

std::vector<StalePath> find_stale_paths(const Environment& environment);

/// `home` is the installation in which to look for those that PATH does not lead to, and may be null.
std::vector<RocmTool> find_rocm_tools(const Environment& environment, const RocmInstall* home);

std::vector<RocmChoice> find_rocm_choices(const Environment& environment, const std::vector<Module>& modules,
                                          const std::vector<RocmTool>& tools, RocmFinder& finder);

std::vector<OpenClVendor> find_opencl_vendors(const Environment& environment, RocmFinder& finder);

/// Empty if the installation has no OpenCL runtime.
std::string opencl_library_of(const RocmInstall& install);

/// The major version of the LLVM inside an installation.
std::optional<int> llvm_major_of(const RocmInstall& install);

}  // namespace stepcheck
