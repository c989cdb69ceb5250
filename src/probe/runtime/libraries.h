#pragma once

#include "probe/software/mpi_choice.h"
#include "worker/orders.h"

namespace stepcheck {

/// What a rank's workers load.
struct Libraries {
    std::optional<App> app;
    GpuChoice gpu;
    MpiChoice mpi;
    STEPCHECK_RECORD(Libraries, app, gpu, mpi)
};

/// Reads the program at `app`, if one is named, and the search paths. Throws InputError if there is no such program.
Libraries choose_libraries(const Target& target, const std::optional<std::string>& app, bool uses_mpi);

}  // namespace stepcheck
