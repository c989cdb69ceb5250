#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/software.h"

namespace stepcheck {

enum class Depth {
    step,    ///< Quick enough for every node of a job.
    doctor,  ///< Thorough.
};

/// The libraries of the program named by --app. Every rank calls it. Throws InputError if there is no such program.
std::optional<App> probe_app(const Environment& environment, const std::optional<std::string>& path);

/// What the GPU worker tries to load, in order. Every rank calls it.
std::vector<std::string> hip_candidates(const Environment& environment, const std::optional<App>& app);

/// Called once on each node, in a child process with a deadline.
Software probe_software(const Environment& environment, const std::optional<App>& app, Depth depth);

}  // namespace stepcheck
