#pragma once

#include <string>

#include "base/json_codec.h"
#include "report/report.h"

namespace stepcheck {

/// For the header: the MPI library and whether it is GPU-aware.
std::string mpi_summary(const Run& run);

/// The "mpi" member of the JSON report.
Json mpi_json(const Run& run);

/// What the table shows of MPI before the findings.
void write_mpi_section(Output& out, const Report& report);

}  // namespace stepcheck
