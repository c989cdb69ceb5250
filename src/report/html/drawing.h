#pragma once

#include "report/html/markup.h"
#include "report/html/sketch.h"

namespace stepcheck {

/// A figure of one kind of node, with a key to the marks that it uses. Every colour has a word or a pattern beside it.
/// Empty where nothing is known of the node's cores.
Markup draw_node(const Sketch& sketch, const Assessment& assessment);

}  // namespace stepcheck
