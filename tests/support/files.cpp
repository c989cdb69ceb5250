#include "support/files.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "base/format.h"
#include "os/child.h"
#include "os/files.h"

namespace stepcheck::test {

std::string source_path(std::string_view relative) { return strfmt("{}/{}", STEPCHECK_SOURCE_DIR, relative); }

std::optional<std::string> shared_path(std::string_view relative) {
    const std::string folder = own_environment().get("STEPCHECK_SHARED").value_or(source_path("../shared"));
    const std::string path = strfmt("{}/{}", folder, relative);
    return path_exists(path) ? std::optional(path) : std::nullopt;
}

ScratchDirectory::ScratchDirectory() : path_(std::filesystem::temp_directory_path() / "stepcheck-test-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

ScratchDirectory::~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDirectory::write(std::string_view relative, std::string_view content) const {
    std::string path = strfmt("{}/{}", path_, relative);
    std::filesystem::create_directories(directory_name(path));
    replace_file(path, content);
    return path;
}

}  // namespace stepcheck::test
