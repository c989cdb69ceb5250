#pragma once

// What the name of a file or a module says about an MPI. Probes choose a library by it, and checks name one by it.

#include <string>
#include <string_view>
#include <vector>

namespace stepcheck {

enum class MpiFile {
    none,          ///< Not a library with MPI's C interface.
    open_mpi,      ///< libmpi.so.40
    mpich,         ///< libmpich.so.12
    cray,          ///< libmpi_cray.so.12, libmpi_gnu_123.so.12
    mpich_family,  ///< libmpi.so.12, which MPICH, MVAPICH and Intel MPI share.
    standard_abi,  ///< libmpi_abi.so.1, whose handles are those of neither family.
};

MpiFile mpi_file_kind(std::string_view path);

/// Of modules in load order, such as "cray-mpich/8.1.31", the name in lower case of the last MPI. Empty if none is one.
std::string last_mpi_module(const std::vector<std::string>& modules);
bool is_open_mpi_module(const std::string& name);

}  // namespace stepcheck
