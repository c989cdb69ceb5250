#include "model/mpi_names.h"

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {

MpiFile mpi_file_kind(std::string_view path) {
    static const std::vector<std::string_view> companions{"libmpi_gtl", "libmpi_cxx", "libmpi_mpifh", "libmpi_usempi",
                                                          "libmpi_java"};
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (any(companions, [&](std::string_view stem) { return name.starts_with(stem); })) return MpiFile::none;
    if (name.starts_with("libmpi.so.40")) return MpiFile::open_mpi;
    if (name.starts_with("libmpi.so")) return MpiFile::mpich_family;
    if (name.starts_with("libmpich.so")) return MpiFile::mpich;
    if (name.starts_with("libmpi_abi")) return MpiFile::standard_abi;
    return name.starts_with("libmpi_") ? MpiFile::cray : MpiFile::none;
}

bool is_open_mpi_module(const std::string& name) { return name == "openmpi" || name == "ompi" || name == "hpcx"; }

std::string last_mpi_module(const std::vector<std::string>& modules) {
    static const std::vector<std::string> mpich_family{"cray-mpich", "mpich", "impi", "intel-oneapi-mpi"};
    std::string last;
    for (const std::string& module : modules) {
        const std::string name = to_lower(module.substr(0, module.find('/')));
        if (is_open_mpi_module(name) || has(mpich_family, name) || name.starts_with("mvapich")) last = name;
    }
    return last;
}

}  // namespace stepcheck
