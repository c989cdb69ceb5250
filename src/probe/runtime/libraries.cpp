#include "probe/runtime/libraries.h"

#include "probe/runtime/gpu_runtime.h"
#include "probe/software/app.h"

namespace stepcheck {

Libraries choose_libraries(const Environment& environment, const std::optional<std::string>& app, bool uses_mpi) {
    Libraries libraries;
    if (app) libraries.app = inspect_app(environment, *app);
    libraries.gpu = choose_gpu_runtime(environment, libraries.app);
    libraries.mpi = choose_mpi(environment, libraries.app);
    if (uses_mpi) libraries.mpi = with_gtl(libraries.mpi, environment, libraries.app);
    return libraries;
}

}  // namespace stepcheck
