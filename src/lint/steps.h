#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lint/job.h"
#include "lint/script_finding.h"
#include "lint/shell/shell.h"
#include "lint/shell/values.h"
#include "lint/task.h"
#include "model/snapshot.h"

namespace stepcheck {

/// One srun of a script.
struct ScriptStep {
    int line = 0;
    std::optional<Snapshot> snapshot{};
    std::string why_not{};     ///< With a snapshot: why that holds only up to the first script of the tasks.
    bool is_resolved = false;  ///< All of its options that matter to the placement are known.
    bool is_helper = false;    ///< It runs no application.
    bool is_refused = false;
};

/// What is known of the whole script while one of its steps is read.
struct StepContext {
    const ScriptJob& job;
    std::string_view script;
    std::size_t header_end;
    const std::vector<std::string>& ignored;
    std::optional<DeviceRule> device;
    Shell& shell;
    /// Where the shell passes its commands while this is set.
    TaskFollower*& follower;
    std::vector<ScriptFinding>& findings;
};

/// Predicts and judges an srun at the moment that the script would run it.
ScriptStep read_step(const Call& call, const StepContext& context);

}  // namespace stepcheck
