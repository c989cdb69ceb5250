#include "os/data_files.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/format.h"
#include "base/path.h"
#include "os/files.h"

namespace stepcheck {

std::string DataSource::stem() const {
    const std::string name = base_name(path);
    return name.substr(0, name.rfind(".toml"));
}

DataFile DataSource::read() const {
    return {path, built_in ? std::string(*built_in) : read_input_file(path, mebibyte)};
}

std::vector<DataSource> data_sources(const Environment& environment, const std::string& kind, DataScope scope) {
    std::vector<DataSource> files;
    for (const EmbeddedFile& file : embedded_files("data/" + kind + "/"))
        files.push_back({std::string(file.path), file.content});
    if (scope == DataScope::built_in) return files;
    std::vector<std::string> directories = environment.list("STEPCHECK_DATA_PATH");
    directories.push_back(install_prefix() + "/etc/stepcheck");
    std::reverse(directories.begin(), directories.end());
    for (const std::string& directory : directories) {
        for (const std::string& name : list_directory(strfmt("{}/{}", directory, kind))) {
            // Editors and macOS leave hidden files with the same ending.
            if (!name.ends_with(".toml") || name.starts_with('.')) continue;
            files.push_back({strfmt("{}/{}/{}", directory, kind, name), std::nullopt});
        }
    }
    return files;
}

std::vector<DataFile> data_files(const Environment& environment, const std::string& kind, DataScope scope) {
    return mapped(data_sources(environment, kind, scope), [](const DataSource& source) { return source.read(); });
}

}  // namespace stepcheck
