#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/software/loader/binary_file.h"

namespace stepcheck {

struct VersionNeed {
    std::string library;
    std::string version;
};

/// What the dynamic loader reads from a file. It comes from the program headers, as the loader's knowledge does.
struct DynamicInfo {
    std::string interpreter;
    std::string soname;
    std::vector<std::string> needed;
    std::optional<std::string> rpath;
    std::optional<std::string> runpath;
    bool skips_default_directories = false;  ///< Linked with -z nodefaultlib.
    std::vector<std::string> defined_versions;
    std::vector<VersionNeed> needed_versions;  ///< Without the weak ones.
    std::size_t text_bytes = 0;                ///< Of all the names above.
};

struct ElfSection {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    bool has_content = true;
};

enum class FileKind {
    native,   ///< ELF for this machine.
    foreign,  ///< ELF for another word size or processor, which a search passes over.
    other,
};

FileKind kind_of(const BinaryFile& file);

/// These take a native file, however damaged, and use at most a few MiB. A reason fits after the file's name.
Fact<DynamicInfo> read_dynamic_info(const BinaryFile& file);
Fact<std::map<std::string, ElfSection>> read_sections(const BinaryFile& file);

}  // namespace stepcheck
