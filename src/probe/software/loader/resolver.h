#pragma once

// A model of glibc's dynamic loader. It reads files and runs none, so it is safe on a stranger's program.

#include <string>
#include <vector>

#include "probe/software/loader/system_loader.h"

namespace stepcheck {

/// A file that the program opens with dlopen once it runs, such as a Python extension.
struct Plugin {
    std::string path;
    bool is_optional = false;  ///< The program may never open it.
};

struct LoadOptions {
    std::vector<Plugin> plugins{};
    /// Directories whose libraries the program loads by path before its plugins ask for them.
    std::vector<std::string> bundled_directories{};
    const SystemLoader* system = nullptr;  ///< This host's by default.
};

/// The libraries that the ELF file at `path` would get under LD_LIBRARY_PATH and LD_PRELOAD of `environment`.
/// Unknown, with a reason that starts with the path, for a file that is no sound ELF for this machine, or that needs
/// more than 2,048 libraries or 200,000 look-ups.
Fact<Linkage> resolve_libraries(const std::string& path, const Target& target, const LoadOptions& options = {});

/// What dlopen would find for the first of `sonames` in the earliest place that has any, from a program with no search
/// path of its own. The library is not `found()` if there is none.
Library find_library(const std::vector<std::string>& sonames, const Target& target);

/// The file for the first of these names or paths that dlopen would find. Empty if there is none.
std::string first_to_open(const std::vector<std::string>& names, const Target& target);

}  // namespace stepcheck
