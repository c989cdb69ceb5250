#pragma once

#include <string>

#include "lint/lint.h"

namespace stepcheck {

/// The edits for a script's errors and warnings, as a patch for `patch -p0`. An edit can bring the next mistake to
/// light, and that is mended too. Empty if there is none.
std::string patch_for(const std::string& name, const std::string& text, const LintOptions& options);

}  // namespace stepcheck
