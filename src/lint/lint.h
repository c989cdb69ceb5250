#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"
#include "lint/script_finding.h"
#include "lint/steps.h"
#include "model/site.h"
#include "model/snapshot.h"

namespace stepcheck {

inline constexpr std::size_t largest_script = 256 * std::size_t{1024};

struct LintOptions {
    Site site;
    std::optional<Version> slurm{};
    std::vector<std::string> ignored{};
    /// The text of a file beside the script, by the path that the script has for it.
    std::function<std::optional<std::string>(const std::string& path)> read_file{};
    std::optional<DeviceRule> device{};
};

struct LintedScript {
    std::string text{};                     ///< With plain line ends. Places count in this.
    std::vector<ScriptFinding> findings{};  ///< In the order of their lines.
    std::vector<ScriptStep> steps{};
    std::vector<std::string> ignored{};
};

/// Throws InputError for what is no job script, or is too deep or too long to follow.
LintedScript lint_script(const std::string& text, const LintOptions& options);

/// The one of these sites whose signs the script has outside its comments. Null for none, or for several.
const Site* site_of_script(const std::string& text, const std::vector<Site>& sites);

}  // namespace stepcheck
