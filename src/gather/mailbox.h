#pragma once

#include "base/format.h"
#include "os/descriptor.h"
#include "os/files.h"

namespace stepcheck {

/// A hidden directory that only this user may enter, and that each node of a launch opens by the same name. It goes
/// when the last of them has taken its files away.
class Mailbox {
public:
    /// In STEPCHECK_GATHER_DIR if that is set. Else in the working or the home directory: the first that can be written
    /// and is on a network file system, or the first that can be written. It starts with an empty file `mark`.
    static Fact<Mailbox> open(const Environment& environment, const std::string& name, const std::string& mark);

    /// The directory that holds it, for messages.
    const std::string& place() const { return place_; }
    bool is_on_network() const { return !network_file_system(path_of(".")).empty(); }

    /// Makes an NFS client forget what it knows of the directory.
    void refresh() const;
    std::vector<std::string> names() const { return list_directory(path_of(".")); }
    bool has(const std::string& name) const { return path_exists(path_of(name)); }
    Fact<std::string> read(const std::string& name) const { return read_file(path_of(name), 64 * mebibyte); }
    /// Others see the file whole or not at all.
    bool write(const std::string& name, std::string_view bytes) const;
    /// False if it was not there.
    bool remove(const std::string& name) const;
    /// Removes the directory, if it is empty.
    void leave() const;

private:
    /// Through the descriptor, since whoever may write above the directory could put another in its place.
    std::string path_of(const std::string& name) const { return strfmt("/proc/self/fd/{}/{}", directory_.get(), name); }

    std::string place_;
    std::string path_;
    Descriptor directory_;
};

}  // namespace stepcheck
