#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "os/descriptor.h"

namespace stepcheck {
namespace {

std::string system_failure(const std::string& path) { return strfmt("{}: {}", path, std::strerror(errno)); }

bool write_and_rename(const std::string& path, std::string_view content, mode_t mode) {
    std::string temporary = strfmt("{}/.{}.XXXXXX", directory_name(path), base_name(path));
    const Descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
    if (!file) return false;
    if (::fchmod(file.get(), mode) == 0 && write_all(file.get(), content) && ::fsync(file.get()) == 0 &&
        std::rename(temporary.c_str(), path.c_str()) == 0) {
        return true;
    }
    const int cause = errno;
    ::unlink(temporary.c_str());
    errno = cause;
    return false;
}

mode_t new_file_mode() {
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return 0666 & ~mask;
}

}  // namespace

Fact<std::string> read_file(const std::string& path, std::size_t limit) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return unknown(system_failure(path));
    const auto too_large = [&] { return unknown(strfmt("{}: larger than the limit of {} KiB", path, limit >> 10)); };
    if (struct stat status{}; ::fstat(file.get(), &status) == 0 && static_cast<std::size_t>(status.st_size) > limit) {
        return too_large();
    }
    std::string content;
    std::array<char, 16384> block;  // NOLINT(*-member-init): filled by read
    while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
        if (count < 0) return unknown(system_failure(path));
        content.append(block.data(), count);
        if (content.size() > limit) return too_large();
    }
    return content;
}

std::string read_input_file(const std::string& path, std::size_t limit) {
    Fact<std::string> content = read_file(path, limit);
    if (!content) throw InputError(content.error().reason);
    return std::move(*content);
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return false;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
}

bool has_colour(int descriptor, const Environment& environment) {
    return ::isatty(descriptor) != 0 && environment.text("NO_COLOR").empty() && environment.text("TERM") != "dumb" &&
           !environment.has("OMPI_COMM_WORLD_RANK");
}

Output output_to(int descriptor, const Environment& environment) {
    const auto drain = [descriptor](std::string_view bytes) {
        if (!write_all(descriptor, bytes)) throw InputError(system_failure("cannot write the output"));
    };
    return {drain, has_colour(descriptor, environment)};
}

void replace_file(const std::string& path, std::string_view content) {
    struct stat status {};
    const bool exists = ::stat(path.c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) throw InputError(strfmt("cannot write {}: not a regular file", path));
    const mode_t mode = exists ? status.st_mode & 0777 : new_file_mode();
    if (!write_and_rename(real_path(path).value_or(path), content, mode))
        throw InputError("cannot write " + system_failure(path));
}

std::vector<std::string> list_directory(const std::string& path) {
    std::vector<std::string> names;
    DIR* const directory = ::opendir(path.c_str());
    if (directory == nullptr) return names;
    while (const dirent* const entry = ::readdir(directory)) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    ::closedir(directory);
    std::sort(names.begin(), names.end());
    return names;
}

std::vector<int> numbered_entries(const std::string& path, std::string_view prefix) {
    std::vector<int> numbers;
    for (const std::string& name : list_directory(path)) {
        if (!name.starts_with(prefix)) continue;
        if (const std::optional<int> number = to_int(std::string_view(name).substr(prefix.size())))
            numbers.push_back(*number);
    }
    return sorted_set(std::move(numbers));
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_directory(const std::string& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Fact<std::string> real_path(const std::string& path) {
    std::array<char, PATH_MAX> resolved{};
    if (::realpath(path.c_str(), resolved.data()) == nullptr) return unknown(system_failure(path));
    return std::string(resolved.data());
}

std::optional<std::string> read_link(const std::string& path) {
    std::array<char, PATH_MAX> link{};
    return ::readlink(path.c_str(), link.data(), link.size() - 1) < 0 ? std::nullopt : std::optional(link.data());
}

std::string own_program() { return real_path("/proc/self/exe").value_or("stepcheck"); }

std::string install_prefix() { return directory_name(directory_name(own_program())); }

std::string network_file_system(const std::string& path) {
    static const std::map<long, std::string> names{
        {0x6969, "NFS"}, {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"}, {0x00c36400, "CephFS"}};
    struct statfs status {};
    ::statfs(path.c_str(), &status);
    const auto name = names.find(status.f_type);
    return name == names.end() ? "" : name->second;
}

}  // namespace stepcheck
