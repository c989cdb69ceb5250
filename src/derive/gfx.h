#pragma once

// GPU architectures, and which code runs on which.

#include <optional>
#include <string>
#include <vector>

#include "model/hardware.h"
#include "model/linkage.h"

namespace stepcheck {

/// A GPU as the HIP runtime matches code against it. A feature that is not known matches anything.
struct GfxDevice {
    std::string processor;
    std::optional<bool> xnack{};
    std::optional<bool> sramecc{};
};

/// Such as "gfx90a:sramecc+:xnack-".
std::string to_string(const GfxDevice& device);

/// Whether code for `target`, such as "gfx90a:xnack+" or "gfx9-4-generic", loads on the device.
bool runs_on(const std::string& target, const GfxDevice& device);

/// All targets of a file, each once.
std::vector<std::string> targets_in(const std::vector<BundleGroup>& bundles);

/// The architectures of a node's AMD GPUs, each once.
std::vector<std::string> processors_of(const Hardware& hardware);

/// Whether it is one of the Instinct line from the MI100 on, all of which ROCm supports under their own names.
bool is_instinct(const std::string& processor);

/// "gfx90a" for a HSA_OVERRIDE_GFX_VERSION of "9.0.10". Nothing unless the value is three numbers.
std::optional<std::string> processor_of_override(const std::string& value);

/// "gfx90a" for a CRAY_ACCEL_TARGET of "amd_gfx90a". Empty for a target that is not AMD's.
std::string processor_of_accel_target(const std::string& value);

inline std::string accel_module_for(const std::string& processor) { return "craype-accel-amd-" + processor; }

}  // namespace stepcheck
