#pragma once

#include <string>

#include "report/report.h"

namespace stepcheck {

struct NamedReport {
    std::string name;
    Report report;
};

/// The findings that came and went from one run to the other, and what changed beneath them.
void write_diff_table(Output& out, const NamedReport& before, const NamedReport& after);
void write_diff_json(Output& out, const NamedReport& before, const NamedReport& after);

}  // namespace stepcheck
