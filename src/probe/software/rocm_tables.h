#pragma once

#include <map>
#include <string>

#include "model/rocm.h"

namespace stepcheck {

/// The tables of data/rocm/, with a site's additions.
struct RocmTables {
    std::map<Version, Version> release_of_hip;
    std::map<std::string, Version> first_release;  ///< By GPU architecture.
    std::map<Version, DriverWindow> drivers;       ///< By the kernel module's version.

    /// Throws InputError for a bad file.
    static RocmTables load(const Environment& environment);
};

}  // namespace stepcheck
