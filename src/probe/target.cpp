#include "probe/target.h"

#include <unistd.h>

#include <cerrno>

#include "base/format.h"

namespace stepcheck {

Target Target::of_process(int process) {
    Target target{{}, strfmt("/proc/{}/root", process), process};
    target.variables = Environment::of_assignments(split(target.process_file("environ"), '\0'));
    return target;
}

std::string Target::process_file(const char* name) const {
    return read_file(strfmt("/proc/{}/{}", process == own_process ? "self" : std::to_string(process), name),
                     16 * mebibyte)
        .value_or("");
}

Fact<std::string> Target::real_path(const std::string& path) const {
    if (root.empty() || path.empty()) return stepcheck::real_path(path);
    constexpr int most_links = 40;
    std::string walked;
    std::vector<std::string> ahead = split_at_any(path, "/");
    for (int links = 0; !ahead.empty();) {
        const std::string name = ahead.front();
        ahead.erase(ahead.begin());
        if (name == "..") walked.erase(std::min(walked.rfind('/'), walked.size()));
        if (name == ".." || name == ".") continue;
        const std::optional<std::string> link = read_link(root + walked + "/" + name);
        if (link ? ++links > most_links : errno != EINVAL) return unknown(path + ": leads to no file");
        walked = !link ? walked + "/" + name : link->starts_with('/') ? "" : walked;
        if (link) ahead = flattened<std::string>({split_at_any(*link, "/"), ahead});
    }
    return walked.empty() ? "/" : walked;
}

std::string Target::outside(const std::string& path) const {
    if (root.empty()) return path;
    return real_path(path).map([&](const std::string& real) { return root + real; }).value_or("");
}

Fact<std::string> Target::value(const std::string& path) const {
    return read(path).map([](const std::string& content) { return std::string(trim(content)); });
}

std::string Target::find_file(const std::vector<std::string>& directories, const std::vector<std::string>& names,
                              bool must_run) const {
    for (const std::string& directory : directories) {
        if (names.size() > 2 && !is_directory(directory)) continue;  // Each look-up may be a round trip.
        for (const std::string& name : names) {
            std::string path = directory + "/" + name;
            if (must_run ? ::access(outside(path).c_str(), X_OK) == 0 && !is_directory(path) : exists(path))
                return path;
        }
    }
    return "";
}

}  // namespace stepcheck
