#pragma once

#include "model/app.h"
#include "model/mpi_facts.h"

namespace stepcheck {

/// Reads the files of the MPI that the job would use. It is called once a node.
MpiSetup probe_mpi_setup(const Environment& environment, const std::optional<App>& app, const Rocm& rocm);

}  // namespace stepcheck
