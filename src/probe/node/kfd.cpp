#include "probe/node/kfd.h"

#include <map>

#include "base/format.h"
#include "base/path.h"

namespace stepcheck {
namespace {

/// The "name value" lines of a properties file. Old kernels leave names out, and those read as zero.
class Properties {
public:
    explicit Properties(std::string text) : text_("\n" + std::move(text)) {}

    std::uint64_t wide(std::string_view name) const {
        const std::size_t line = text_.find(strfmt("\n{} ", name));
        if (line == std::string::npos) return 0;
        const std::string_view rest = std::string_view(text_).substr(line + name.size() + 2);
        return to_unsigned(trim(rest.substr(0, rest.find('\n')))).value_or(0);
    }
    int number(std::string_view name) const { return static_cast<int>(wide(name)); }

private:
    std::string text_;
};

KfdGpu gpu_from(const Properties& properties) {
    const auto location = static_cast<unsigned>(properties.wide("location_id"));
    KfdGpu gpu;
    gpu.readable = true;
    gpu.location = {static_cast<unsigned>(properties.wide("domain")), (location >> 8) & 0xff, (location >> 3) & 0x1f,
                    (location & 7) | (location >> 28)};
    gpu.device_id = properties.number("device_id");
    gpu.gfx_version = properties.number("gfx_target_version");
    gpu.has_sramecc = (properties.wide("capability") >> 26 & 1) != 0;
    gpu.render_minor = properties.number("drm_render_minor");
    gpu.unique_id = properties.wide("unique_id");
    return gpu;
}

void read_links(const Target& target, KfdGpu& gpu, const std::string& directory,
                const std::map<int, int>& gcd_of_node) {
    constexpr int xgmi = 11;
    for (const int index : numbered_entries(target.outside(directory))) {
        const Fact<std::string> text = target.read(strfmt("{}/{}/properties", directory, index));
        if (!text) continue;
        const Properties link(*text);
        const auto peer = gcd_of_node.find(link.number("node_to"));
        const int fastest = link.number("max_bandwidth");
        if (peer == gcd_of_node.end()) {
            if (gpu.cpu_node < 0) gpu.cpu_node = link.number("node_to");
        } else if (link.number("type") == xgmi && fastest > 0) {  // Zero stands for a route through other GPUs.
            gpu.xgmi.push_back({peer->second, fastest / std::max(link.number("min_bandwidth"), 1), fastest});
        }
    }
}

/// A render node of the amdgpu driver. Those of further partitions hang off a platform device, and follow the first.
std::vector<KfdGpu> read_render_nodes(const Target& target) {
    std::vector<KfdGpu> nodes;
    for (const int minor : numbered_entries(target.outside("/sys/class/drm"), "renderD")) {
        const std::string device = target.real_path(strfmt("/sys/class/drm/renderD{}/device", minor)).value_or("");
        const auto hex_value = [&](const char* file) {
            return to_unsigned(replace_all(target.value(device + file).value_or(""), "0x", ""), 16).value_or(0);
        };
        KfdGpu node;
        if (const Fact<PciAddress> address = PciAddress::parse(base_name(device))) {
            if (hex_value("/vendor") != 0x1002) continue;
            node.location = *address;
            node.device_id = static_cast<int>(hex_value("/device"));
            node.unique_id = hex_value("/unique_id");
        } else if (base_name(device).starts_with("amdgpu_xcp") && !nodes.empty()) {
            node = nodes.back();
            ++node.location.function;
        } else {
            continue;
        }
        node.render_minor = minor;
        nodes.push_back(node);
    }
    return nodes;
}

}  // namespace

std::vector<KfdGpu> read_kfd_gpus(const Target& target, const std::string& directory) {
    std::vector<KfdGpu> gpus;
    std::map<int, int> gcd_of_node;
    for (const int node : numbered_entries(target.outside(directory + "/nodes"))) {
        // Only GPU nodes are ever denied.
        const Fact<std::string> text = target.read(strfmt("{}/nodes/{}/properties", directory, node));
        if (text && Properties(*text).wide("simd_count") == 0) continue;
        gcd_of_node[node] = count_of(gpus);
        gpus.push_back(text ? gpu_from(Properties(*text)) : KfdGpu{});
        gpus.back().node = node;
    }
    for (const auto& [node, gcd] : gcd_of_node) {
        if (gpus[gcd].readable)
            read_links(target, gpus[gcd], strfmt("{}/nodes/{}/io_links", directory, node), gcd_of_node);
    }
    return gpus;
}

void merge_kfd_gpus(std::vector<KfdGpu>& gpus, const std::vector<KfdGpu>& other) {
    for (std::size_t gcd = 0; gcd < std::min(gpus.size(), other.size()); ++gcd) {
        if (!gpus[gcd].readable && other[gcd].readable) gpus[gcd] = other[gcd];
    }
}

void infer_hidden_gpus(const Target& target, std::vector<KfdGpu>& gpus) {
    if (all(gpus, [](const KfdGpu& gpu) { return gpu.readable; })) return;
    std::vector<KfdGpu> nodes = read_render_nodes(target);
    // A GPU that can be partitioned has render nodes for the most partitions, whatever its mode.
    const int devices = count_of(indices_where(nodes, [](const KfdGpu& node) { return node.location.function == 0; }));
    const auto partitions = static_cast<unsigned>(count_of(gpus) / std::max(devices, 1));
    std::erase_if(nodes, [&](const KfdGpu& node) { return node.location.function >= partitions; });
    if (nodes.size() != gpus.size()) return;
    // Changing one GPU's partition mode moves its nodes to the end of the driver's list.
    const auto agree = [](const KfdGpu& gpu, const KfdGpu& node) {
        return !gpu.readable || gpu.render_minor == node.render_minor;
    };
    if (!std::equal(gpus.begin(), gpus.end(), nodes.begin(), agree)) return;
    for (std::size_t gcd = 0; gcd < gpus.size(); ++gcd) {
        if (!gpus[gcd].readable) gpus[gcd] = nodes[gcd];
    }
}

}  // namespace stepcheck
