#pragma once

#include <string>
#include <vector>

#include "model/app.h"
#include "model/rocm.h"
#include "probe/target.h"

namespace stepcheck {

/// A program, a shared library, a Python script or a Python environment. A bare name that is not in the working
/// directory is looked up on PATH. Throws InputError if there is no such file, or it is a damaged ELF file.
App inspect_app(const Target& target, const std::string& path);

/// Fills in which libraries of its linkage are its HIP, MPI, GTL and RCCL.
void name_key_libraries(App& app);

/// Whether a worker may load one of the program's libraries, given by its path. Loading runs its code, so it must be
/// one that the user's own environment or the system provides, and not merely one that the program names.
bool may_load(const Target& target, const App& app, const std::string& path);

/// The GPU code of every file that uses the HIP or the OpenMP offload runtime.
std::vector<DeviceCode> find_device_code(const Target& target, const Linkage& linkage,
                                         const std::vector<RocmInstall>& installs);

/// Files that would provide the libraries and the symbol versions that are missing.
std::vector<SpareLibrary> find_spares(const Target& target, const Linkage& linkage,
                                      const std::vector<RocmInstall>& installs);

}  // namespace stepcheck
