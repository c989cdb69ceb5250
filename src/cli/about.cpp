#include "cli/about.h"

#include "base/format.h"
#include "os/files.h"
#include "probe/worker_process.h"

namespace stepcheck {

std::string version_text() {
    std::string text = "stepcheck " STEPCHECK_VERSION "\n";
    for (const char* const worker : {"gpu", "smi", "openmp", "mpi-openmpi", "mpi-mpich"}) {
        text += strfmt("  {:<12} {}\n", worker, path_exists(worker_path(worker)) ? "built" : "not built");
    }
    return text;
}

}  // namespace stepcheck
