#pragma once

#include "derive/run.h"
#include "report/html/markup.h"

namespace stepcheck {

/// The load of each of the job's GPUs over the time that was watched, on the first host of a kind.
Markup plot_loads(const NodeClass& node);

}  // namespace stepcheck
