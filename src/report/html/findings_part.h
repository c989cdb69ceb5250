#pragma once

#include "report/html/markup.h"
#include "report/html/sketch.h"

namespace stepcheck {

/// Each finding with its evidence, its fix, and links to its ranks in the drawings of `sketches`.
Markup findings_part(const Assessment& assessment, const std::vector<Sketch>& sketches);

/// What was not checked and why, what was ignored, and what passed.
Markup other_checks_part(const Assessment& assessment);

/// Whether a finding names any of these hosts.
bool names_a_host_of(const Finding& finding, const NodeClass& node);

}  // namespace stepcheck
