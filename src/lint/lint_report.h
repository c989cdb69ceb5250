#pragma once

#include <optional>
#include <string>

#include "base/output.h"
#include "base/version.h"
#include "check/judge.h"
#include "lint/lint.h"
#include "model/site.h"

namespace stepcheck {

struct LintedFile {
    std::string name;
    Site site;
    LintedScript script;
    std::optional<Version> slurm{};

    /// Its findings, for the tally and the exit status.
    Assessment assessment() const;
};

/// Findings as a compiler prints them, and what became of each step. `with_tables` adds the ranks of those that were
/// placed.
void write_lint_text(Output& out, const LintedFile& file, bool with_tables);

void write_lint_json(Output& out, const LintedFile& file);

/// The page of the first step that was placed, with the findings of the whole script.
void write_lint_html(Output& out, const LintedFile& file);

}  // namespace stepcheck
