#pragma once

#include "model/hardware.h"
#include "os/toml.h"

namespace stepcheck {

/// The node that a file in data/boards/ describes. docs/sites.md lists the keys. Throws InputError.
Hardware read_board(const TomlTable& table);

/// A list such as "0-7,16" under `key`, or the empty set. Throws InputError.
CpuSet read_cpu_list(const TomlTable& table, std::string_view key);

/// Every board that can be read. A bad one is refused where a profile names it.
std::vector<Hardware> known_boards(const Environment& environment, DataScope scope);

/// Gives GPUs whose package is hidden that of the board, if one has the node's name and its GPUs at the same addresses.
void fill_in_packages(Hardware& hardware, const std::vector<Hardware>& boards);

}  // namespace stepcheck
