#pragma once

#include <string>
#include <vector>

#include "base/fact.h"
#include "model/software.h"
#include "probe/target.h"
#include "watch/node/processes.h"

namespace stepcheck {

/// What a process has mapped into its memory.
struct Mappings {
    std::vector<std::string> libraries;  ///< Those that have a `role_of`, as the process names them.
    bool has_gpu = false;                ///< A GPU's device file, as it has once its runtime has started.
};

/// Unknown for a process with another primary group, or one that forbids it. `text` is that of /proc/PID/maps.
Fact<Mappings> parse_mappings(std::string_view text);

/// A running process as probes see it. Slurm's variables are taken from its ancestors where an image has dropped them.
Target target_of(const Processes& processes, const Process& process);

/// The software of a process that has loaded these libraries, in place of what a program would load.
Software loaded_software(const Target& target, const std::vector<std::string>& libraries);

/// By the name of its file, which a wheel's does not always tell.
Fact<GpuRuntime> loaded_runtime(const std::vector<std::string>& libraries);

}  // namespace stepcheck
