#pragma once

#include "cli/command.h"
#include "gather/step.h"

namespace stepcheck {

/// The options of every command that probes: --app, --save and --timeout.
std::vector<Option> probe_options();
Option image_option();

/// How this process takes part in its step, by the launcher's variables and the options.
StepOptions step_options(const Invocation& invocation);

/// Runs the step in every rank, presents it from those that report, and returns this rank's exit status.
int inspect_step(const Invocation& invocation, const StepOptions& options);

/// A snapshot of this process alone, whatever launched it. MPI is identified and not started.
Snapshot inspect_shell(const Invocation& invocation, StepOptions options);

/// Saves and presents such a snapshot, and returns the exit status. Under a launcher, each node has one.
int present_shell(Snapshot& snapshot, const Invocation& invocation, const StepOptions& options);

}  // namespace stepcheck
