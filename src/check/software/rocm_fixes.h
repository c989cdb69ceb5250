#pragma once

#include <string>
#include <vector>

#include "derive/run.h"
#include "fix/action.h"

namespace stepcheck {

// Actions that change which ROCm an environment selects.

/// Takes entries out of a variable that is a list.
Fix removing(const NodeClass& node, const std::string& variable, const std::vector<std::string>& entries);

/// The rocm module on MODULEPATH for this release, or one that is named after its series. Else null.
const Module* rocm_module_for(const NodeClass& node, const Version& release);
/// Loads a rocm module, in place of the one that is loaded.
Action loading_rocm(const NodeClass& node, const Module& module);

/// Points everything at one installation: by its module if it has one that is not loaded, or else by variables.
Fix selecting_rocm(const NodeClass& node, const RocmInstall& install);

/// Rids the environment of the paths into a ROCm that the host lacks, and selects `replacement` if there is one.
Fix replacing_stale_paths(const NodeClass& node, const std::optional<RocmInstall>& replacement);

}  // namespace stepcheck
