#include "probe/software/loader/library_search.h"

#include <unistd.h>

#include <cctype>
#include <climits>
#include <set>

#include "probe/software/loader/elf.h"

namespace stepcheck {
namespace {

constexpr int most_lookups = 200'000;

/// The length of $NAME or ${NAME} at the start of `text`, or zero.
std::size_t token_length(std::string_view text, const std::string& name) {
    if (text.starts_with("${" + name + "}")) return name.size() + 3;
    if (!text.starts_with("$" + name)) return 0;
    const std::string_view rest = text.substr(name.size() + 1);
    const bool goes_on = !rest.empty() && (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '_');
    return goes_on ? 0 : name.size() + 1;
}

}  // namespace

std::string LibrarySearch::expand(const std::string& text, const std::string& origin) const {
    if (!contains(text, "$")) return text;
    const std::map<std::string, std::string> tokens{
        {"ORIGIN", origin}, {"LIB", system_.lib}, {"PLATFORM", system_.platform}};
    std::string expanded;
    // No longer path can be opened, so there is no need to build one.
    for (std::string_view rest = text; !rest.empty() && expanded.size() < PATH_MAX;) {
        const auto token = std::find_if(tokens.begin(), tokens.end(), [&](const auto& entry) {
            return rest[0] == '$' && token_length(rest, entry.first) > 0;
        });
        expanded += token == tokens.end() ? rest.substr(0, 1) : token->second;
        rest.remove_prefix(token == tokens.end() ? 1 : token_length(rest, token->first));
    }
    return expanded;
}

std::vector<SearchPlace> LibrarySearch::places_of(const std::string& list, FoundBy source, const std::string& origin) {
    constexpr std::size_t most_directories = 4096;
    std::vector<SearchPlace> places;
    std::set<std::string> seen;
    for (const std::string& entry : split(list, ':')) {
        std::string directory = entry.empty() ? "." : expand(entry, origin);
        while (directory.size() > 1 && directory.ends_with('/')) directory.pop_back();
        if (seen.insert(directory).second) places.push_back({directory, source, !variants_of(directory).empty()});
        if (variants_.size() > most_directories) throw Malformed("searches more than 4,096 directories");
    }
    return places;
}

std::vector<SearchPlace> LibrarySearch::library_path(const std::string& list, const std::string& origin) {
    return places_of(replace_all(list, ";", ":"), FoundBy::library_path, origin);
}

std::vector<SearchPlace> LibrarySearch::system_places() const {
    std::vector<SearchPlace> places{{"/etc/ld.so.cache", FoundBy::cache}};
    for (const std::string& directory : system_.default_directories) places.push_back({directory, FoundBy::system});
    return places;
}

std::optional<Candidate> LibrarySearch::look_in(const SearchPlace& place, const std::string& soname) {
    count_lookup();
    if (place.source == FoundBy::cache) {
        const std::optional<std::string> path = system_.cache.find(soname, system_.subdirectories);
        return path ? look_at(*path, place.source) : std::nullopt;
    }
    for (const std::string& directory : variants_of(place.path)) {
        if (auto candidate = look_at(directory + "/" + soname, place.source)) return candidate;
    }
    return std::nullopt;
}

std::optional<Candidate> LibrarySearch::look_at(const std::string& path, FoundBy source) {
    count_lookup();
    if (::access(target_.outside(path).c_str(), R_OK) != 0) return std::nullopt;
    Candidate candidate{path, source, BinaryFile::open(target_.outside(path))};
    const FileKind kind = candidate.file ? kind_of(*candidate.file) : FileKind::native;
    if (kind == FileKind::foreign) return std::nullopt;
    if (kind == FileKind::other) candidate.file = unknown("is not an ELF file");
    return candidate;
}

const std::vector<std::string>& LibrarySearch::variants_of(const std::string& directory) {
    const auto [entry, is_new] = variants_.try_emplace(directory);
    std::vector<std::string>& variants = entry->second;
    if (!is_new || !target_.is_directory(directory)) return variants;

    // On a parallel file system each look-up is a round trip, so one at the top rules out all below it.
    std::map<std::string, bool> tops;
    for (const std::string& name : system_.subdirectories) {
        const auto [top, unseen] = tops.try_emplace(name.substr(0, name.find('/')));
        if (unseen) top->second = target_.is_directory(directory + "/" + top->first);
        if (top->second && target_.is_directory(directory + "/" + name)) variants.push_back(directory + "/" + name);
    }
    variants.push_back(directory);
    return variants;
}

void LibrarySearch::count_lookup() {
    if (++lookups_ > most_lookups) throw Malformed("needs more than 200,000 look-ups");
}

}  // namespace stepcheck
