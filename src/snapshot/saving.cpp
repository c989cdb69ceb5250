#include "snapshot/saving.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "os/descriptor.h"
#include "os/files.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

enum class Occupant { nothing, directory, stream, empty_file, snapshot, other };

[[noreturn]] void refuse_write(const std::string& path) {
    throw InputError(strfmt("cannot write {}: {}", path, std::strerror(errno)));
}

/// Every rank looks, so only the two ends of a file are read.
Occupant occupant_of(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return Occupant::nothing;
    if (S_ISDIR(status.st_mode)) return Occupant::directory;
    if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)) return Occupant::stream;
    if (!S_ISREG(status.st_mode)) return Occupant::other;
    if (status.st_size == 0) return Occupant::empty_file;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const auto part_at = [&](off_t offset) {
        std::string text(64, '\0');
        text.resize(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), std::max<off_t>(offset, 0)), 0));
        std::erase_if(text, [](char c) { return c <= ' ' || c > '~'; });
        return text;
    };
    constexpr std::string_view mark = "{\"stepcheck_snapshot\":";
    const std::string start = part_at(0);
    const bool is_marked = start.starts_with(mark) && to_int(start.substr(mark.size(), 1));
    return is_marked && part_at(status.st_size - 64).ends_with('}') ? Occupant::snapshot : Occupant::other;
}

[[noreturn]] void refuse_occupant(const std::string& path) {
    throw InputError(
        strfmt("--save {}: this file exists and is not a snapshot, so it is kept; choose another name", path));
}

/// A log can start with a snapshot and go on with results.
void confirm_whole_snapshot(const std::string& path) {
    const Fact<std::string> text = read_file(path, largest_snapshot);
    if (text ? !is_one_json_document(*text) : occupant_of(path) == Occupant::snapshot) refuse_occupant(path);
}

void write_stream(const std::string& path, const std::string& text) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), text)) refuse_write(path);
}

/// An empty file may be one that mktemp made, or a log that somebody has open, which a rename would take from them.
void fill_empty_file(const std::string& path, const std::string& text) {
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file) refuse_write(path);
    if (write_all(file.get(), text) && ::fsync(file.get()) == 0) return;
    const int cause = errno;
    if (::ftruncate(file.get(), 0) == 0) errno = cause;
    refuse_write(path);
}

/// Makes an empty file under the first free name. Lustre and NFS cannot rename without replacing.
std::string claim_name(const std::string& directory, const std::string& stem) {
    for (int number = 1;; ++number) {
        std::string path = strfmt("{}/{}{}.json", directory, stem, number == 1 ? "" : strfmt("+{}", number));
        if (Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return path;
        if (errno != EEXIST) refuse_write(path);
    }
}

void add_to_directory(const std::string& directory, const std::string& stem, const std::string& text) {
    ::mkdir(directory.c_str(), 0777);  // Other nodes race us to it. A real failure shows when the file is written.
    const std::string path = claim_name(directory, replace_all(stem, "/", "_"));
    try {
        replace_file(path, text);
    } catch (const InputError&) {
        ::unlink(path.c_str());
        throw;
    }
}

std::string without_trailing_slash(const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

}  // namespace

OwnStreams own_streams() {
    OwnStreams streams;
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
        if (struct stat status{}; ::fstat(descriptor, &status) == 0)
            streams[descriptor] = {status.st_dev, status.st_ino};
    }
    return streams;
}

std::optional<int> descriptor_behind(const std::string& path, const OwnStreams& streams) {
    constexpr int most_links = 40;
    const Fact<std::string> descriptors = real_path("/proc/self/fd");
    std::string name = path;
    for (int links = 0; links < most_links; ++links) {
        if (descriptors && real_path(directory_name(name)) == descriptors) return to_int(base_name(name));
        const std::optional<std::string> link = read_link(name);
        if (!link) break;
        name = (link->starts_with('/') ? "" : directory_name(name) + "/") + *link;
    }
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return std::nullopt;
    for (const auto& [descriptor, file] : streams) {
        if (file == std::pair(status.st_dev, status.st_ino)) return descriptor;
    }
    return std::nullopt;
}

void check_save_path(const std::string& path, bool is_writer) {
    const std::string name = without_trailing_slash(path);
    const Occupant occupant = occupant_of(name.empty() ? path : name);
    if (occupant == Occupant::other) refuse_occupant(path);
    if (!is_writer) return;
    if (::access((occupant == Occupant::nothing ? directory_name(name) + "/" : path).c_str(), W_OK) != 0)
        refuse_write(path);
}

void save_text(const std::string& text, const std::string& path, const std::string& stem, bool needs_directory) {
    const Occupant occupant = occupant_of(path);
    if (occupant == Occupant::other) refuse_occupant(path);
    if (occupant == Occupant::stream) return write_stream(path, text);
    if (occupant == Occupant::snapshot) {
        confirm_whole_snapshot(path);
        if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) refuse_write(path);
    }
    if (needs_directory || occupant == Occupant::directory || path.ends_with('/')) {
        if (occupant == Occupant::snapshot || occupant == Occupant::empty_file) ::unlink(path.c_str());
        return add_to_directory(without_trailing_slash(path), stem, text);
    }
    if (occupant == Occupant::empty_file) return fill_empty_file(path, text);
    replace_file(path, text);
}

}  // namespace stepcheck
