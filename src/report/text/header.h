#pragma once

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

/// The lines that open a report: the step, then ROCm and the GPUs, then MPI.
std::vector<std::string> header_lines(const Run& run);

/// Such as "8 x MI250X gfx90a" or "4 x MI300A gfx942 in CPX mode (24 devices)".
std::string gpu_summary(const Hardware& hardware);

/// "nid[1-8], 8 alike".
std::string class_title(const NodeClass& node);

}  // namespace stepcheck
