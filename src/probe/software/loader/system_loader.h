#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probe/target.h"
#include "report/html/shapes.h"

namespace stepcheck {

/// The index that ldconfig writes, in the format of glibc 2.2 and later, alone or behind the older one.
class LoaderCache {
public:
    LoaderCache() = default;
    /// Bytes in another format make an empty cache, as they do for the loader.
    explicit LoaderCache(std::string bytes);

    /// The file for a soname. One in a subdirectory for certain processors counts only if that is in `subdirectories`.
    std::optional<std::string> find(std::string_view soname, const std::vector<std::string>& subdirectories) const;

private:
    std::string_view text_at(std::size_t offset) const;

    std::string bytes_;  ///< From the header of the newer format on.
    std::size_t count_ = 0;
};

/// What glibc's loader knows without being told by a program or the environment.
struct SystemLoader {
    std::string path;  ///< Without symbolic links.
    LoaderCache cache;
    std::vector<std::string> default_directories;
    std::vector<std::string> subdirectories;  ///< Tried in each directory before the directory itself, best first.
    std::vector<std::string> preloads;        ///< From /etc/ld.so.preload.
    std::string lib;                          ///< The values of $LIB and $PLATFORM.
    std::string platform;

    /// Read on first use, once for each root.
    static const SystemLoader& of(const Target& target);
};

}  // namespace stepcheck
