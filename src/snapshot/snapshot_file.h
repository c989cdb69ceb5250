#pragma once

#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck {

inline constexpr int snapshot_format = 2;
inline constexpr std::size_t largest_snapshot = std::size_t{128} << 20;

/// The text of a snapshot file, and the reverse. `name` is for the InputError that refuses bad text.
std::string snapshot_text(const Snapshot& snapshot);
Snapshot parse_snapshot(const std::string& text, const std::string& name);

bool is_one_json_document(const std::string& text);

/// Reads a file, or joins the files of a directory, which must be of one step. Throws InputError.
Snapshot load_snapshot(const std::string& path);
/// The same for several: the parts of one run are joined, and other snapshots stay apart.
std::vector<Snapshot> load_snapshots(const std::vector<std::string>& paths);

}  // namespace stepcheck
