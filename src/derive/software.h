#pragma once

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

// Questions that several checks and views ask of a node's software.

/// Whether the environment was made on another host, as that of a job is.
bool is_in_job(const Run& run, const NodeClass& node);

/// Whether the loaded rocm module has set that path.
bool is_from_rocm_module(const NodeClass& node, const StalePath& stale);
bool rocm_module_is_stale(const NodeClass& node);
/// The amd module that goes with the loaded rocm, if it is not loaded and declares a conflict with that. Else "".
std::string blocked_amd_module(const NodeClass& node);
/// The newest installed cray-mpich whose GTL needs the HIP in use, where the present one's does not. Else "".
std::string fitting_cray_mpich(const MpiSetup& setup);

/// The program's libraries that cannot be loaded, without preloads.
std::vector<Library> missing_libraries(const NodeClass& node);
/// Those that the login side takes from a ROCm under /opt which this host lacks. `login` may be null.
std::vector<Library> libraries_left_on_login(const NodeClass& node, const NodeClass* login);
/// The missing libraries that are left on the login side, or are ROCm's while LD_LIBRARY_PATH leads to a missing ROCm.
std::vector<Library> libraries_lost_with_rocm(const NodeClass& node, const NodeClass* login);
/// A usable copy of a library that the loader does not find, or null.
const SpareLibrary* spare_for(const App& app, const std::string& name);

/// The Python environment that --app names, or null.
const PythonEnvironment* python_of(const NodeClass& node);
/// The version of one of its packages, if it has that. Zero where the version is no number.
std::optional<Version> python_package(const NodeClass& node, const std::string& name);

}  // namespace stepcheck
