#include "explain/log_scan.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <unordered_map>

#include "base/error.h"
#include "base/format.h"
#include "explain/line_finder.h"
#include "explain/log_line.h"
#include "explain/log_reader.h"

namespace stepcheck {
namespace {

constexpr std::size_t longest_host_name = 64;

// Searching such a file would find nothing, or a program's own messages, and pass that off as an answer.
void refuse_unless_text(std::string_view start, const std::string& name) {
    if (start.starts_with("\x7f"
                          "ELF"))
        throw InputError(strfmt("{}: this is a program or a core file, not a log", name));
    constexpr std::pair<std::string_view, std::string_view> unpackers[] = {{"\x1f\x8b\x08", "zcat"},
                                                                           {"\x28\xb5\x2f\xfd", "zstdcat"},
                                                                           {"\xfd"
                                                                            "7zXZ",
                                                                            "xzcat"},
                                                                           {"BZh91AY&SY", "bzcat"}};
    for (const auto& [magic, command] : unpackers) {
        if (!start.starts_with(magic)) continue;
        throw InputError(
            strfmt("{}: this is compressed; pipe it through {} to 'stepcheck explain --log -'", name, command));
    }
}

std::int64_t count_newlines(std::string_view text) {
    std::int64_t count = 0;
    for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
    return count;
}

void mark(std::vector<bool>& marks, std::size_t first, std::size_t last) {
    if (marks.size() <= last) marks.resize(last + 1);
    std::fill_n(marks.begin() + static_cast<std::ptrdiff_t>(first), last - first + 1, true);
}

// Reads a list such as "0-3,7" as far as it is one.
void mark_ranks(std::vector<bool>& marks, std::string_view list) {
    const char* const end = list.data() + list.size();
    for (const char* at = list.data(); at != end; at += at != end ? 1 : 0) {
        unsigned first = 0;
        std::from_chars_result parsed = std::from_chars(at, end, first);
        unsigned last = first;
        if (parsed.ptr != end && *parsed.ptr == '-') parsed = std::from_chars(parsed.ptr + 1, end, last);
        if (parsed.ec != std::errc{} || last < first || last >= most_ranks_in_log) return;
        mark(marks, first, last);
        at = parsed.ptr;
    }
}

std::vector<int> marked(const std::vector<bool>& marks) {
    return indices_where(marks, [](bool is_marked) { return is_marked; });
}

// Folds the known lines of a log into hits. Ranks and hosts are bits, so that repeats cost no memory.
class Tally {
public:
    explicit Tally(const std::vector<Signature>& signatures)
        : signatures_(signatures), entries_of_signature_(signatures.size()) {}

    void add(const KnownLine& line, std::int64_t number) {
        Entry& entry = entry_for(line, number);
        if (entry.hit.last_line != number) ++entry.hit.lines;
        entry.hit.last_line = number;
        const LineOrigin origin = origin_of(line.text);
        mark_ranks(entry.ranks, origin.ranks);
        if (const std::optional<std::size_t> host = host_number(origin.host)) mark(entry.hosts, *host, *host);
    }

    std::vector<Hit> hits() const {
        return mapped(entries_, [&](const Entry& entry) {
            Hit hit = entry.hit;
            hit.ranks = marked(entry.ranks);
            hit.hosts = mapped(marked(entry.hosts), [&](int host) { return host_names_[host]; });
            return hit;
        });
    }

private:
    struct Entry {
        Hit hit;
        std::vector<bool> ranks;
        std::vector<bool> hosts;
    };

    Entry& entry_for(const KnownLine& line, std::int64_t number) {
        std::vector<std::size_t>& own = entries_of_signature_[line.signature];
        for (const std::size_t index : own) {
            if (entries_[index].hit.kept == line.kept) return entries_[index];
        }
        if (own.size() == most_sightings_of_signature) return entries_[own.back()];
        own.push_back(entries_.size());
        Hit& hit = entries_.emplace_back().hit;
        hit.signature = &signatures_[line.signature];
        hit.kept = line.kept;
        hit.first_text = trim(line.text);
        hit.first_line = number;
        return entries_.back();
    }

    std::optional<std::size_t> host_number(std::string_view host) {
        if (host.empty() || host.size() > longest_host_name) return std::nullopt;
        const std::string name(host);
        if (const auto known = host_numbers_.find(name); known != host_numbers_.end()) return known->second;
        if (host_names_.size() == most_hosts_in_log) return std::nullopt;
        host_names_.push_back(name);
        return host_numbers_[name] = host_names_.size() - 1;
    }

    const std::vector<Signature>& signatures_;
    std::vector<Entry> entries_;
    std::vector<std::vector<std::size_t>> entries_of_signature_;
    std::vector<std::string> host_names_;
    std::unordered_map<std::string, std::size_t> host_numbers_;
};

}  // namespace

LogScan scan_log(std::FILE* file, const std::string& name, const std::vector<Signature>& signatures) {
    const LineFinder finder(signatures);
    Tally tally(signatures);
    LogReader reader(file);
    std::int64_t newlines = 0;
    std::optional<char> last_byte;
    while (const std::optional<std::string_view> block = reader.next_block()) {
        if (block->empty()) continue;
        if (!last_byte) refuse_unless_text(*block, name);
        const char* counted_to = block->data();
        finder.search(*block, [&](const KnownLine& line) {
            const char* const line_end = line.text.data() + line.text.size();
            newlines += count_newlines({counted_to, std::max(counted_to, line.text.data())});
            counted_to = line_end;
            tally.add(line, newlines + 1);
        });
        newlines += count_newlines({counted_to, block->data() + block->size()});
        last_byte = block->back();
    }
    if (std::ferror(file) != 0) throw InputError(strfmt("{}: {}", name, std::strerror(errno)));
    return {newlines + (last_byte.value_or('\n') == '\n' ? 0 : 1), tally.hits()};
}

}  // namespace stepcheck
