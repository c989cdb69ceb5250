#pragma once

#include <string>

#include "report/report.h"

namespace stepcheck {

/// For the header: the ROCm, HIP and driver versions.
std::string software_summary(const Run& run);

/// What the table shows of the software between the nodes and the findings. For `doctor` it is the whole body.
void write_software_section(Output& out, const Report& report);

}  // namespace stepcheck
