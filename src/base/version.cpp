#include "base/version.h"

#include "base/format.h"
#include "base/text.h"

namespace stepcheck {

Fact<Version> Version::parse(std::string_view text) {
    text = trim(text);
    const std::vector<std::string> parts = split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
    const auto part = [&](std::size_t i) { return i < parts.size() ? to_int(parts[i]) : std::nullopt; };
    if (!part(0)) return unknown(strfmt("'{}' is not a version", shorten(text, 40)));
    return Version{part(0).value_or(0), part(1).value_or(0), part(2).value_or(0), part(2).has_value()};
}

std::string to_string(const Version& version) {
    if (!version.has_patch) return strfmt("{}.{}", version.major, version.minor);
    return strfmt("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace stepcheck
