#pragma once

#include <vector>

#include "base/record.h"
#include "base/version.h"

namespace stepcheck {

struct Module {
    std::string name;
    std::string version;
    std::optional<Version> stands_for{};  ///< Set where a rocm module selects another release than it is named after.
    bool conflicts_with_rocm = false;     ///< Its file declares that. Read only for the amd modules.

    std::string full_name() const { return version.empty() ? name : name + "/" + version; }
    /// The release that it gives. Zero if its version is no number.
    Version release() const { return stands_for.value_or(Version::parse(version).value_or(Version{})); }
    STEPCHECK_RECORD(Module, name, version, stands_for, conflicts_with_rocm)
};

/// What the files on MODULEPATH say beyond the variables.
struct ModuleFiles {
    std::vector<Module> amd_modules;  ///< Oldest first.
    std::string cray_mpi_library;     ///< The real path of what the loader finds for the cray-mpich module's library.
    std::string unlisted_directory;   ///< One with the user's EasyBuild modules that is not on MODULEPATH.
    std::string stale_cache;          ///< An Lmod cache that is older than one of the user's modulefiles.
    STEPCHECK_RECORD(ModuleFiles, amd_modules, cray_mpi_library, unlisted_directory, stale_cache)
};

}  // namespace stepcheck
