#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/path.h"
#include "base/record.h"

namespace stepcheck {

/// What brings a file into a process. `path` is a DT_NEEDED entry with a slash.
enum class FoundBy {
    nothing,
    program,
    interpreter,
    preload,
    dlopen,
    path,
    rpath,
    library_path,
    runpath,
    cache,
    system
};
constexpr auto spellings(FoundBy) {
    return std::array{"",      "program",         "interpreter", "LD_PRELOAD",  "dlopen", "path",
                      "RPATH", "LD_LIBRARY_PATH", "RUNPATH",     "ld.so.cache", "default"};
}

inline bool is_files_own(FoundBy source) { return source == FoundBy::rpath || source == FoundBy::runpath; }

/// A place that the dynamic loader tries.
struct SearchPlace {
    std::string path;
    FoundBy source = FoundBy::nothing;  ///< What put it on the list.
    bool exists = true;
    STEPCHECK_RECORD(SearchPlace, path, source, exists)
};

/// A file that a process would map, or one that it asks for in vain.
struct Library {
    std::string name;       ///< As it was asked for, such as "libamdhip64.so.6".
    std::string path;       ///< As the loader would print it. Empty if it cannot be loaded.
    std::string real_path;  ///< Without symbolic links.
    FoundBy found_by = FoundBy::nothing;
    std::string needed_by;              ///< The name of the first file that asked for it.
    std::vector<std::string> needed;    ///< Its own DT_NEEDED entries.
    bool is_optional = false;           ///< The process starts without it.
    std::string problem;                ///< Set where the search ended at a file that the loader refuses.
    std::vector<SearchPlace> searched;  ///< In order. Kept only for the first few that are missing.

    bool found() const { return !path.empty(); }
    STEPCHECK_RECORD(Library, name, path, real_path, found_by, needed_by, needed, is_optional, problem, searched)
};

/// A symbol version, such as GLIBCXX_3.4.30, that the chosen library does not define.
struct MissingVersion {
    std::string version;
    std::string library;    ///< The name of the library that lacks it.
    std::string needed_by;  ///< The name of the file that needs it.
    STEPCHECK_RECORD(MissingVersion, version, library, needed_by)
};

/// What the dynamic loader would make of a program or a shared library.
struct Linkage {
    std::vector<Library> libraries;  ///< In load order. The first is the file itself.
    std::vector<MissingVersion> missing_versions;
    bool is_static = false;
    /// It names a loader other than the system's, as Nix and EESSI do, whose own search path is not known.
    bool has_own_loader = false;

    /// The first library whose file name starts with `prefix`, found or not. Null if there is none.
    const Library* find(std::string_view prefix) const {
        return find_where(libraries,
                          [&](const Library& library) { return base_name(library.name).starts_with(prefix); });
    }
    STEPCHECK_RECORD(Linkage, libraries, missing_versions, is_static, has_own_loader)
};

/// Offload bundles of one file that hold the same targets. The compiler makes one bundle for each source file.
struct BundleGroup {
    std::vector<std::string> targets;  ///< Sorted, such as "gfx90a:xnack-".
    int count = 0;
    STEPCHECK_RECORD(BundleGroup, targets, count)
};

}  // namespace stepcheck
