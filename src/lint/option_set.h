#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/lists.h"
#include "base/text.h"
#include "lint/script_finding.h"
#include "lint/shell/values.h"
#include "slurm/options.h"

namespace stepcheck {

/// An option with its place in the script.
struct ScriptOption {
    std::string value;
    int line = 0;
    std::optional<Stretch> place{};  ///< Of all its words.
};

/// Options by their long names. Of two values the later counts.
struct OptionSet : std::map<std::string, ScriptOption> {
    bool has(const std::string& name) const { return contains(name); }
    std::string text(const std::string& name) const { return has(name) ? at(name).value : ""; }
    /// A number, or of GPUs their count. Nothing where it is absent or unknown.
    std::optional<int> count(const std::string& name) const;
    bool has_any(std::initializer_list<const char*> names) const {
        return any(names, [&](const char* name) { return has(name); });
    }
    bool asks_for_gpus() const {
        return count("gres") > 0 || has_any({"gpus", "gpus-per-node", "gpus-per-task", "ntasks-per-gpu",
                                             "gpus-per-socket", "tres-per-task"});
    }
    std::optional<int> gpus_a_node() const { return count("gres") > 0 ? count("gres") : count("gpus-per-node"); }
};

/// Adds the options at the start of `words` to `options`, and what Slurm would refuse of them to `findings`.
/// Returns the number of words that they take.
int read_options(const Call& words, SlurmCommand command, int line, OptionSet& options,
                 std::vector<ScriptFinding>& findings);

}  // namespace stepcheck
