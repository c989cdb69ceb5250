#pragma once

// Where --save may write, and how. Nothing but an earlier snapshot is ever replaced.

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

namespace stepcheck {

/// The files behind this process's standard output and error, by descriptor, as device and inode.
using OwnStreams = std::map<int, std::pair<dev_t, ino_t>>;
OwnStreams own_streams();

/// The open descriptor that `path` stands for, as /dev/stdout, /dev/fd/63 and a batch job's output file do.
std::optional<int> descriptor_behind(const std::string& path, const OwnStreams& streams);

/// Throws InputError if `path` holds something that must not be replaced. With `is_writer`, also if this process
/// could not write there.
void check_save_path(const std::string& path, bool is_writer);

/// A pipe or a device is written in place. Where `path` is a directory or ends in a slash, or with `needs_directory`,
/// it is a directory that gets a new file whose name starts with `stem`. Otherwise the file is written whole or not
/// at all. Throws InputError.
void save_text(const std::string& text, const std::string& path, const std::string& stem, bool needs_directory);

}  // namespace stepcheck
