#pragma once

#include <optional>

#include "model/software.h"
#include "probe/target.h"

namespace stepcheck {

/// The network plug-in and the kernel caches. `rccl` is the ROCm release of the RCCL that would load.
Frameworks probe_frameworks(const Target& target, const std::optional<App>& app, const std::optional<Version>& rccl);

}  // namespace stepcheck
