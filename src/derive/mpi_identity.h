#pragma once

#include <string>

#include "derive/run.h"
#include "model/mpi_kinds.h"

namespace stepcheck {

/// Whether the ranks' MPI facts are of the library that the job would use.
bool worker_has_jobs_mpi(const NodeClass& node);

/// The MPI that the job would use on a node: by its own word where it was loaded, else by its file or its module.
Fact<MpiIdentity> mpi_of(const NodeClass& node);
bool uses_cray_mpich(const NodeClass& node);

/// The rank whose MPI facts stand for the node: one that sees a GPU, since the others' queries say no.
const Rank& mpi_witness(const NodeClass& node);

/// The program as a command line should name it.
std::string program_path(const NodeClass& node);

}  // namespace stepcheck
