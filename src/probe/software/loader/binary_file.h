#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/fact.h"
#include "os/descriptor.h"

namespace stepcheck {

/// A file's content contradicts its format or exceeds a limit. It never leaves src/loader.
class Malformed : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The value at `offset` in `bytes`, in this machine's byte order. Throws Malformed if it does not fit.
template <class T>
T value_at(std::string_view bytes, std::uint64_t offset) {
    if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) throw Malformed("is cut short");
    T value;
    std::memcpy(&value, bytes.data() + offset, sizeof(T));
    return value;
}

/// A regular file that is read in small pieces, so that its size costs no memory.
class BinaryFile {
public:
    /// Never opens a device or a pipe, since a stranger's program may name one as a library.
    static Fact<BinaryFile> open(const std::string& path);

    /// Up to `count` bytes: fewer at the end of the file.
    std::string read(std::uint64_t offset, std::size_t count) const;
    template <class T>
    T value(std::uint64_t offset) const {
        return value_at<T>(read(offset, sizeof(T)), 0);
    }

    int descriptor() const { return descriptor_.get(); }
    const struct stat& status() const { return status_; }
    std::uint64_t size() const { return status_.st_size; }

private:
    Descriptor descriptor_;
    struct stat status_ {};
};

}  // namespace stepcheck
