#pragma once

#include <vector>

#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/syntax.h"

namespace stepcheck {

/// The options in the #SBATCH lines that sbatch reads. What is wrong with those lines goes to `findings`.
OptionSet read_header(const ParsedShell& script, std::vector<ScriptFinding>& findings);

}  // namespace stepcheck
