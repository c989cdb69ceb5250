#pragma once

#include "model/app.h"
#include "model/mpi_facts.h"
#include "probe/target.h"

namespace stepcheck {

/// Reads the files of the MPI that the job would use. It is called once a node.
MpiSetup probe_mpi_setup(const Target& target, const std::optional<App>& app, const Rocm& rocm);

}  // namespace stepcheck
