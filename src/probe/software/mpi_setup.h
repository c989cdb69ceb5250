#pragma once

#include "model/software.h"

namespace stepcheck {

/// Reads the files of the MPI that the job would use. It is called once a node, when `software` has its program and
/// its ROCm.
MpiSetup probe_mpi_setup(const Environment& environment, const Software& software);

}  // namespace stepcheck
