#include "probe/software/loader/binary_file.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace stepcheck {

Fact<BinaryFile> BinaryFile::open(const std::string& path) {
    BinaryFile file;
    if (::stat(path.c_str(), &file.status_) != 0) return unknown(std::strerror(errno));
    if (!S_ISREG(file.status_.st_mode)) return unknown("is not a regular file");
    file.descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!file.descriptor_) return unknown(std::strerror(errno));
    return file;
}

std::string BinaryFile::read(std::uint64_t offset, std::size_t count) const {
    if (offset >= size()) return "";
    std::string bytes(std::min<std::uint64_t>(count, size() - offset), '\0');
    const ssize_t got = ::pread(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    bytes.resize(std::max<ssize_t>(got, 0));
    return bytes;
}

}  // namespace stepcheck
