#pragma once

#include "report/report.h"

namespace stepcheck {

/// The parts of a finding, wherever it comes from.
Span heading_of(const Finding& finding);
void write_heading(Output& out, const Finding& finding);
void write_commands(Output& out, std::string label, const std::string& commands);
void write_ending(Output& out, const Finding& finding);

/// "ranks 0-7 on nid[1-2]", with long lists cut short. Either list may be empty.
std::string ranks_and_hosts(const std::vector<int>& ranks, const std::vector<std::string>& hosts);

/// Each finding with its evidence and its fix, and a blank line after it.
void write_findings(Output& out, const Report& report);

/// What was not checked, and the closing line of counts.
void write_tally(Output& out, const Report& report);

/// Such as "2 errors" and "1 note".
std::vector<std::string> severity_counts(const Assessment& assessment);

/// "1 warning, 23 checks passed, 1 not checked".
std::string tally_line(const Assessment& assessment);

}  // namespace stepcheck
