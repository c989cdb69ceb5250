#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "base/fact.h"
#include "base/output.h"

namespace stepcheck {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// A file's bytes. The reason for a failure, such as being larger than `limit`, starts with the path.
Fact<std::string> read_file(const std::string& path, std::size_t limit = mebibyte);
/// The same for a file that the user named. Throws InputError.
std::string read_input_file(const std::string& path, std::size_t limit);

/// Puts `content` in place of a regular file, whole or not at all. Throws InputError, and then leaves what was there.
void replace_file(const std::string& path, std::string_view content);
/// False, with errno set, if not all could be written.
bool write_all(int descriptor, std::string_view bytes);

/// Only a terminal has, and not under NO_COLOR, TERM=dumb or Open MPI's mpirun, which gives its ranks a terminal
/// wherever its own output goes.
bool has_colour(int descriptor, const Environment& environment);
/// Its `flush` throws InputError if the text cannot be written, as to a full disk or a closed pipe.
Output output_to(int descriptor, const Environment& environment);

/// The names in a directory, sorted. None if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);
/// Of those that are `prefix` and a number, the numbers, sorted.
std::vector<int> numbered_entries(const std::string& path, std::string_view prefix = "");

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);
/// The path without symbolic links.
Fact<std::string> real_path(const std::string& path);
/// Where a symbolic link leads. Nothing, with errno set, for anything else.
std::optional<std::string> read_link(const std::string& path);

std::string own_program();
/// The directory above the one that holds this program: the build tree or the installation.
std::string install_prefix();

/// The name of the network file system that `path` is on. Empty for a local one.
std::string network_file_system(const std::string& path);

}  // namespace stepcheck
