// Whether an image has what it needs of the host.

#include "check/check.h"

namespace stepcheck {
namespace {

Action binding_in(const Image& image, const std::string& paths) {
    if (image.bind_variable.empty()) return {Verb::add_option, "--bind " + shell_word(paths), image.runner};
    return {Verb::prepend, image.bind_variable, paths};
}

Verdict image_not_bound(const Run& /*run*/, const NodeClass& node) {
    if (!node.image) return NotApplicable{};
    const Image& image = *node.image;
    std::vector<std::string> paths;
    Finding finding;
    if (image.lacks_devices) {
        finding.severity = Severity::error;
        finding.summary = "the image does not have the GPUs' device files, so it sees no GPU";
        finding.evidence.emplace_back("--contain and --containall leave /dev/kfd and /dev/dri out");
        paths = {"/dev/kfd", "/dev/dri"};
    }
    if (!image.unbound_directory.empty()) {
        if (paths.empty())
            finding.summary = "the image does not have the working directory, so the program will not find its files";
        finding.evidence.push_back(image.unbound_directory + " is not bound");
        paths.push_back(image.unbound_directory);
    }
    if (paths.empty()) return Passed{};
    finding.actions = {binding_in(image, join(paths, ","))};
    return finding;
}

}  // namespace

std::vector<Check> image_checks() { return {{"image-not-bound", image_not_bound, {Need::probing}}}; }

}  // namespace stepcheck
