#include "probe/runtime/libraries.h"

#include "probe/runtime/gpu_runtime.h"
#include "probe/software/app.h"

namespace stepcheck {

Libraries choose_libraries(const Target& target, const std::optional<std::string>& app, bool uses_mpi) {
    Libraries libraries;
    if (app) libraries.app = inspect_app(target, *app);
    libraries.gpu = choose_gpu_runtime(target, libraries.app);
    libraries.mpi = choose_mpi(target, libraries.app);
    if (uses_mpi) libraries.mpi = with_gtl(libraries.mpi, target, libraries.app);
    return libraries;
}

}  // namespace stepcheck
