#include "probe/runtime/libraries.h"

#include "probe/runtime/gpu_runtime.h"
#include "probe/software/app.h"
#include "probe/software/image.h"
#include "probe/software/python.h"

namespace stepcheck {

Libraries choose_libraries(const Target& target, const std::optional<std::string>& app, bool uses_mpi) {
    Libraries libraries;
    const std::string python = python_of_image(target);
    if (app) {
        libraries.app = inspect_app(target, *app);
    } else if (!python.empty() && inspect_python(target, python).packages.contains("torch")) {
        libraries.app = inspect_app(target, python);
    }
    if (libraries.app && libraries.app->python && !python.empty())
        libraries.app->is_images_own = directory_name(libraries.app->python->interpreter) == directory_name(python);
    libraries.gpu = choose_gpu_runtime(target, libraries.app);
    libraries.mpi = choose_mpi(target, libraries.app);
    if (uses_mpi) libraries.mpi = with_gtl(libraries.mpi, target, libraries.app);
    return libraries;
}

}  // namespace stepcheck
