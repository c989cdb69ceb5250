#pragma once

#include "os/files.h"

namespace stepcheck {

/// What a probe looks at: a process, its variables, and the files under its root directory. Paths are as that process
/// sees them. Three things are always this process's own, since only system calls tell them: the memory policy, the
/// device cgroup, and the C library with its locales.
struct Target {
    static constexpr int own_process = -1;
    Environment variables{};
    std::string root{};  ///< Empty for our own.
    int process = own_process;

    /// Another process of this user's, with the variables that it was started with.
    static Target of_process(int process);
    /// A file of its directory in /proc. Empty if it has gone.
    std::string process_file(const char* name) const;

    /// Links cannot lead out of the root.
    Fact<std::string> real_path(const std::string& path) const;
    /// The name under which we can open a path.
    std::string outside(const std::string& path) const;

    Fact<std::string> read(const std::string& path, std::size_t limit = mebibyte) const {
        return read_file(outside(path), limit);
    }
    /// A one-line file as in /sys, without the white space around it.
    Fact<std::string> value(const std::string& path) const;
    std::vector<std::string> list(const std::string& path) const { return list_directory(outside(path)); }
    bool exists(const std::string& path) const { return path_exists(outside(path)); }
    bool is_directory(const std::string& path) const { return stepcheck::is_directory(outside(path)); }
    /// The first of `names` in the first of `directories` that has any. Empty if none has.
    std::string find_file(const std::vector<std::string>& directories, const std::vector<std::string>& names,
                          bool must_run = false) const;
    /// The program that a shell would run for `name`.
    std::string find_on_path(const std::string& name) const { return find_file(variables.list("PATH"), {name}, true); }
};

}  // namespace stepcheck
