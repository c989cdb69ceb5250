#pragma once

#include <optional>
#include <vector>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "base/version.h"
#include "derive/locality.h"
#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/variables.h"
#include "model/site.h"

namespace stepcheck {

/// The job that a script asks for at a site.
struct ScriptJob {
    OptionSet options{};
    const Site* site = nullptr;
    const BatchRules* rules = nullptr;     ///< Null where the profile has none.
    const Partition* partition = nullptr;  ///< Null unless it is one of the site's for GPUs.
    std::optional<Version> slurm{};
    std::optional<int> nodes{};
    int threads = 1;  ///< Of each core, those that it may use.
    CpuSet cpus{};    ///< Of a whole node.
    bool is_whole = false;

    int cores() const { return core_count(*site->node, cpus); }
    std::optional<int> tasks() const;
};

ScriptJob make_job(OptionSet options, const Site& site, const std::optional<Version>& slurm);

/// Why no step of the job can be placed, if that is so.
std::optional<Unknown> why_unplaced(const ScriptJob& job);

/// Holds the job against the site's limits and its nodes.
void check_limits(const ScriptJob& job, std::vector<ScriptFinding>& findings);

/// Gives the script the variables that sbatch sets.
void export_job(const ScriptJob& job, Variables& variables);

/// The options that srun takes from those variables, as the script has left them.
OptionSet inherited_options(const ScriptJob& job, const Variables& variables);

}  // namespace stepcheck
