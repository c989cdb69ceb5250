#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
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

/// "ROCm 6.3.1 (/opt/rocm-6.3.1)".
std::string to_string(const RocmRelease& release);

/// What one file or name says of an installation's version.
struct VersionClaim {
    std::string source;
    Version version;
    STEPCHECK_RECORD(VersionClaim, source, version)
};

/// The tables' row for a kernel driver, kept so that a snapshot is judged alike wherever it is read.
struct DriverWindow {
    std::string release;              ///< The release that the driver came with.
    std::vector<std::string> listed;  ///< Ranges of user space, such as "6.1-7.0" or "7.14".

    bool covers(const Version& rocm) const;
    STEPCHECK_RECORD(DriverWindow, release, listed)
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

struct Rocm {
    Fact<RocmRelease> runtime = not_probed();  ///< The one whose HIP would load.
    std::string hip_library;                   ///< The file behind that, also where its release is unknown.
    std::vector<RocmInstall> installs;         ///< Those under /opt and those that the environment leads to.
    std::optional<RocmRelease> host_default;   ///< What /opt/rocm leads to, or else the only ROCm under /opt.
    std::string rocm_path_prefix;              ///< The installation that ROCM_PATH leads to.
    std::vector<StalePath> stale_paths;
    std::vector<RocmPart> parts;                    ///< Of the program, or without one, of the HIP runtime.
    std::map<std::string, Version> first_releases;  ///< The tables' first release for each GPU architecture.

    const RocmInstall* install_at(const std::string& prefix) const {
        return find_by(installs, &RocmInstall::prefix, prefix);
    }
    /// Those with a name under /opt, oldest first.
    std::vector<RocmInstall> under_opt() const;
    /// Whether that variable has an entry in a ROCm that the host lacks.
    bool has_stale(const std::string& name) const {
        return find_by(stale_paths, &StalePath::variable, name) != nullptr;
    }
    /// Whether a job uses whatever /opt/rocm is on its node, as opposed to a release that it names or brings along.
    bool follows_host(const Environment& variables) const;
    /// The release that a build or a job gets under these variables.
    std::optional<RocmRelease> in_use(const Environment& variables) const;
    STEPCHECK_RECORD(Rocm, runtime, hip_library, installs, host_default, rocm_path_prefix, stale_paths, parts,
                     first_releases)
};

/// What a build would use.
struct Toolchain {
    std::vector<RocmChoice> choices;
    std::vector<RocmTool> tools;
    std::vector<OpenClVendor> opencl;
    std::string opencl_library{};  ///< That of the ROCm in use, if it has one.
    std::optional<int> llvm{};     ///< The major version of its compiler.
    STEPCHECK_RECORD(Toolchain, choices, tools, opencl, opencl_library, llvm)
};

}  // namespace stepcheck
