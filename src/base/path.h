#pragma once

#include <string>
#include <string_view>

namespace stepcheck {

/// These look only at the text.
inline std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

inline std::string directory_name(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) return ".";
    return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

}  // namespace stepcheck
