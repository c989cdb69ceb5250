#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"

namespace stepcheck {

struct DataFile {
    std::string path;
    std::string content;
};

/// A data file that has been listed and not yet read.
struct DataSource {
    std::string path;
    std::optional<std::string_view> built_in;

    /// Without its directory and its ending.
    std::string stem() const;
    /// Throws InputError if it cannot be read or is larger than 1 MiB.
    DataFile read() const;
};

enum class DataScope {
    built_in,  ///< No file system is touched.
    all,
};

/// The TOML files of one kind, such as "sites", in rising precedence: those built in from data/KIND/, those in the
/// installation's etc/stepcheck/KIND/, and those in KIND/ under each directory of STEPCHECK_DATA_PATH, last to first.
std::vector<DataSource> data_sources(const Environment& environment, const std::string& kind,
                                     DataScope scope = DataScope::all);
/// The same, read.
std::vector<DataFile> data_files(const Environment& environment, const std::string& kind,
                                 DataScope scope = DataScope::all);

}  // namespace stepcheck
