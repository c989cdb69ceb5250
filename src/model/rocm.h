#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"
#include "model/linkage.h"

namespace stepcheck {

/// Releases that differ only in the patch level work together.
inline bool same_series(const Version& left, const Version& right) {
    return left.major == right.major && left.minor == right.minor;
}

/// The number in libamdhip64's soname. It followed ROCm's major version up to 7, and ROCm 10 has kept that, so the two
/// must not be compared.
enum class HipAbi : int { none = 0 };

inline HipAbi hip_abi(const Version& release) { return HipAbi{release.major < 7 ? release.major : 7}; }
inline std::string to_string(HipAbi abi) { return std::to_string(static_cast<int>(abi)); }
inline std::string hip_soname(HipAbi abi) { return "libamdhip64.so." + to_string(abi); }

struct RocmRelease {
    Version version;
    std::string prefix;
    STEPCHECK_RECORD(RocmRelease, version, prefix)
};

/// What one file or name says of an installation's version.
struct VersionClaim {
    std::string source;
    Version version;
    STEPCHECK_RECORD(VersionClaim, source, version)
};

enum class RocmLayout { classic, distribution, conda, wheel, therock };
constexpr auto spellings(RocmLayout) { return std::array{"classic", "distribution", "conda", "wheel", "TheRock"}; }

struct RocmInstall {
    std::string prefix;  ///< Without symbolic links.
    RocmLayout layout = RocmLayout::classic;
    std::vector<VersionClaim> claims;  ///< The most trusted first.
    std::string hip_library;           ///< Empty if it has none.
    std::string library_directory;
    std::string opt_path;  ///< Its name under /opt, with a version if it has such a name. Empty if it is not there.

    std::optional<Version> version() const { return claims.empty() ? std::nullopt : std::optional(claims[0].version); }
    STEPCHECK_RECORD(RocmInstall, prefix, layout, claims, hip_library, library_directory, opt_path)
};

enum class ChosenBy { module, rocm_path, hip_path, path, loader };
constexpr auto spellings(ChosenBy) { return std::array{"module", "ROCM_PATH", "HIP_PATH", "PATH", "loader"}; }

/// One of the ways in which an environment points at a ROCm.
struct RocmChoice {
    ChosenBy by = ChosenBy::module;
    std::string what;  ///< The module's name, or the file or directory that is reached.
    std::string prefix;
    std::optional<Version> version;
    bool is_default = false;  ///< The system's own, which the user did not ask for.
    STEPCHECK_RECORD(RocmChoice, by, what, prefix, version, is_default)
};

/// An entry of a variable that lies in a ROCm which this host lacks.
struct StalePath {
    std::string variable;
    std::string path;
    std::string root;  ///< The part of the path that names the installation.
    STEPCHECK_RECORD(StalePath, variable, path, root)
};

/// A ROCm library in a process.
struct RocmPart {
    std::string name;
    std::string path;
    FoundBy found_by = FoundBy::nothing;
    RocmRelease release;
    STEPCHECK_RECORD(RocmPart, name, path, found_by, release)
};

struct RocmTool {
    std::string name;
    std::string path;      ///< Where PATH leads. Empty if nowhere.
    std::string off_path;  ///< Where it is, if PATH does not lead to it.
    STEPCHECK_RECORD(RocmTool, name, path, off_path)
};

/// An OpenCL vendor file for AMD's runtime.
struct OpenClVendor {
    std::string file;
    std::string library;  ///< As the file names it.
    std::string path;     ///< Empty if it is missing.
    std::optional<RocmRelease> release;
    STEPCHECK_RECORD(OpenClVendor, file, library, path, release)
};

/// The tables' word on the kernel driver, kept so that a snapshot is judged alike wherever it is read.
struct DriverWindow {
    std::string release;              ///< The release that the driver came with.
    std::vector<std::string> listed;  ///< Ranges of user space, such as "6.1-7.0".
    bool covers_this_rocm = true;
    STEPCHECK_RECORD(DriverWindow, release, listed, covers_this_rocm)
};

}  // namespace stepcheck
