#pragma once

#include <string>
#include <vector>

#include "model/linkage.h"
#include "probe/software/loader/elf.h"

namespace stepcheck {

/// The GPU targets in the ELF file at `path`. None for a file without GPU code. Unknown where it has some in a form
/// that is not read here (OpenMP offloading, kernel packs), is damaged, or has more than 65,536 bundles.
///
/// Only the head of each bundle is read or decompressed, so the size of the code costs no memory.
Fact<std::vector<BundleGroup>> read_device_code(const std::string& path);

/// The same for the bundles in one stretch of a file.
Fact<std::vector<BundleGroup>> read_bundles(const BinaryFile& file, const ElfSection& section);

}  // namespace stepcheck
