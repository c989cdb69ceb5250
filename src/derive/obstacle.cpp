#include "derive/obstacle.h"

#include "base/format.h"

namespace stepcheck {

Obstacle obstacle_of(const NodeClass& node, int rank) {
    using enum Obstacle::Kind;
    const Hardware& hardware = node.hardware;
    const Trace& trace = node.traces[rank];
    const Rank& own = node.ranks[rank];
    if (hardware.gpus.empty() && (own.devices || !hardware.cores.empty())) {
        if (!hardware.driverless_gpus.empty()) return {no_gpu, "the amdgpu driver has not taken up this host's GPUs"};
        const char* const driver = own.runtime && own.runtime->api == Api::cuda ? "NVIDIA" : "amdgpu";
        return {no_gpu, strfmt("this host has no GPU that the {} driver offers", driver)};
    }
    const std::string file = forbidden_file(node, rank);
    const auto unless_forbidden = [&](const char* words) {
        return file.empty() ? words : "no permission to open " + file;
    };
    if (!hardware.gpus.empty() && trace.openable.empty())
        return {cgroup, unless_forbidden("a device cgroup or a container hides every GPU of the node")};
    for (const Filter& filter : trace.filters) {
        if (!filter.kept.empty() || filter.offered.empty()) continue;
        if (filter.value.empty())
            return {variable, filter.variable + " is set and empty, which hides every GPU", &filter};
        return {variable, assignment_of(filter) + " selects no GPU", &filter};
    }
    if (!own.devices) return {runtime, own.devices.error().reason};
    return {runtime, unless_forbidden("the runtime takes up none of the GPUs; it may be too old for them")};
}

std::string forbidden_file(const NodeClass& node, int rank) {
    // ROCr gives up on all GPUs if one of their render nodes is forbidden. Other vendors' do not matter.
    std::vector<std::string> needed{"/dev/kfd"};
    for (const Gpu& gpu : node.hardware.gpus) needed.push_back(strfmt("/dev/dri/renderD{}", gpu.render_minor));
    const auto forbidden = std::ranges::find_first_of(needed, node.ranks[rank].forbidden_files);
    return forbidden == needed.end() ? "" : *forbidden;
}

}  // namespace stepcheck
