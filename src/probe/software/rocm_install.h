#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/software/rocm_tables.h"
#include "probe/target.h"

namespace stepcheck {

/// Newest first.
inline const std::vector<std::string> hip_sonames{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};

/// Recognises ROCm installations from their files alone, and remembers each one that it was led to.
class RocmFinder {
public:
    RocmFinder(const Target& target, const RocmTables& tables) : target_(target), tables_(tables) {}

    /// The installation at a prefix, or at the one above for its old subdirectory hip/. Null if it is none.
    const RocmInstall* at(const std::string& prefix);
    /// The one that a library or a tool belongs to.
    const RocmInstall* of_file(const std::string& path);
    std::optional<RocmRelease> release_of(const std::string& library);

    /// Looks at all under /opt, and returns the one that /opt/rocm leads to, or else the only one.
    std::optional<RocmRelease> survey_opt();
    /// The libraries in a process that must all be of one release.
    std::vector<RocmPart> parts_of(const Linkage& linkage);
    std::vector<RocmInstall> seen() const;

private:
    const Target& target_;
    const RocmTables& tables_;
    std::map<std::string, std::optional<RocmInstall>> installs_;
};

}  // namespace stepcheck
