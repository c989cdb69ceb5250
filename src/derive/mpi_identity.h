#pragma once

#include <string>

#include "derive/run.h"

namespace stepcheck {

struct MpiIdentity {
    /// "Cray MPICH", "MPICH", "Open MPI", "MVAPICH", "Intel MPI", or what another library calls itself.
    std::string name;
    std::string version;  ///< Empty if unknown.

    bool is_cray() const { return name == "Cray MPICH"; }
    std::string title() const { return version.empty() ? name : name + " " + version; }
};

/// From the start of MPI_Get_library_version.
MpiIdentity identify_mpi(const std::string& description);

/// Whether the ranks' MPI facts are of the library that the job would use.
bool worker_has_jobs_mpi(const NodeClass& node);

/// The MPI that the job would use on a node: by its own word where it was loaded, else by its file or its module.
Fact<MpiIdentity> mpi_of(const NodeClass& node);
bool uses_cray_mpich(const NodeClass& node);

/// The rank whose MPI facts stand for the node: one that sees a GPU, since the others' queries say no.
const Rank& mpi_witness(const NodeClass& node);

/// The program as a command line should name it.
std::string program_word(const NodeClass& node);

}  // namespace stepcheck
