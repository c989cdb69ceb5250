#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/software/loader/binary_file.h"
#include "probe/software/loader/system_loader.h"

namespace stepcheck {

/// The file at which a search ends. It may be one that the loader then refuses.
struct Candidate {
    std::string path;
    FoundBy source;
    Fact<BinaryFile> file;
};

/// Looks through directories as the loader does, and remembers which of them exist.
class LibrarySearch {
public:
    LibrarySearch(const Target& target, const SystemLoader& system) : target_(target), system_(system) {}

    /// `text` with $ORIGIN, $LIB and $PLATFORM filled in.
    std::string expand(const std::string& text, const std::string& origin) const;
    /// The directories of a colon-separated list, in which an empty entry is the working directory.
    std::vector<SearchPlace> places_of(const std::string& list, FoundBy source, const std::string& origin);
    std::vector<SearchPlace> library_path(const std::string& list, const std::string& origin);
    /// The cache, and then the default directories.
    std::vector<SearchPlace> system_places() const;

    /// These throw Malformed after too many look-ups.
    std::optional<Candidate> look_in(const SearchPlace& place, const std::string& soname);
    std::optional<Candidate> look_at(const std::string& path, FoundBy source);

private:
    /// Those that exist of a directory's subdirectories for this processor and itself.
    const std::vector<std::string>& variants_of(const std::string& directory);
    void count_lookup();

    const Target& target_;
    const SystemLoader& system_;
    std::map<std::string, std::vector<std::string>> variants_;
    int lookups_ = 0;
};

}  // namespace stepcheck
