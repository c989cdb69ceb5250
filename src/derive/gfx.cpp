#include "derive/gfx.h"

#include <map>

#include "base/format.h"

namespace stepcheck {
namespace {

/// From the table of generic processors in LLVM's AMDGPU user guide. gfx908 and gfx90a are in none.
bool generic_target_covers(const std::string& generic, const std::string& processor) {
    static const std::map<std::string, std::vector<std::string>> members{
        {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
        {"gfx9-4-generic", {"gfx942", "gfx950"}},
        {"gfx10-1-generic", {"gfx101"}},
        {"gfx10-3-generic", {"gfx103"}},
        {"gfx11-generic", {"gfx110", "gfx115"}},
        {"gfx11-7-generic", {"gfx117"}},
        {"gfx12-generic", {"gfx120"}},
        {"gfx12-5-generic", {"gfx125"}},
        {"gfx13-generic", {"gfx131"}},
    };
    const auto family = members.find(generic);
    return family != members.end() &&
           any(family->second, [&](const auto& stem) { return processor.starts_with(stem); });
}

std::string feature_text(const char* name, const std::optional<bool>& setting) {
    return setting ? strfmt(":{}{}", name, *setting ? '+' : '-') : "";
}

}  // namespace

std::string to_string(const GfxDevice& device) {
    return device.processor + feature_text("sramecc", device.sramecc) + feature_text("xnack", device.xnack);
}

bool runs_on(const std::string& target, const GfxDevice& device) {
    const std::vector<std::string> parts = split(target, ':');
    if (parts.empty()) return false;
    if (parts[0] == "amdgcnspirv") return true;  // The runtime compiles it for whatever it finds.
    const auto contradicts = [&](const std::string& feature, const std::optional<bool>& setting) {
        return setting && has(parts, feature + (*setting ? "-" : "+"));
    };
    return (parts[0] == device.processor || generic_target_covers(parts[0], device.processor)) &&
           !contradicts("xnack", device.xnack) && !contradicts("sramecc", device.sramecc);
}

std::vector<std::string> targets_in(const std::vector<BundleGroup>& bundles) {
    std::vector<std::string> targets;
    for (const BundleGroup& group : bundles) append(targets, group.targets);
    return sorted_set(targets);
}

std::vector<std::string> processors_of(const Hardware& hardware) {
    std::vector<std::string> processors;
    for (const Gpu& gpu : hardware.gpus) {
        if (gpu.gfx.starts_with("gfx")) processors.push_back(gpu.gfx);
    }
    return sorted_set(processors);
}

bool is_instinct(const std::string& processor) {
    return processor == "gfx908" || processor == "gfx90a" || processor.starts_with("gfx94") ||
           processor.starts_with("gfx95") || processor.starts_with("gfx125");
}

std::optional<std::string> processor_of_override(const std::string& value) {
    const auto numbers = mapped(split(value, '.'), [](const std::string& part) { return to_unsigned(part); });
    if (numbers.size() != 3 || has(numbers, std::nullopt)) return std::nullopt;
    return strfmt("gfx{}{:x}{:x}", *numbers[0], *numbers[1], *numbers[2]);
}

std::string processor_of_accel_target(const std::string& value) {
    return value.starts_with("amd_gfx") ? value.substr(4) : "";
}

}  // namespace stepcheck
