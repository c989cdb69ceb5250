#pragma once

#include "base/output.h"
#include "check/judge.h"

namespace stepcheck {

/// A judged job, and how much of it to show.
struct Report {
    const Run& run;
    const Assessment& assessment;
    bool shows_trace = false;
    std::vector<Report> other_steps{};  ///< Those of a watched job that ran beside or before this one.
};

/// One rank on one host.
struct RankRef {
    const NodeClass* node = nullptr;
    const Host* host = nullptr;
    int position = 0;  ///< In NodeClass::ranks.

    int number() const { return host->ranks[position]; }
    const Rank& rank() const { return node->ranks[position]; }
};

/// Every rank of the job, by number.
std::vector<RankRef> ranks_in_order(const Run& run);

/// The default report: the header, each kind of node and the findings.
void write_table(Output& out, const Report& report);

/// The document of docs/report.schema.json. Ranks are written one at a time.
void write_json(Output& out, const Report& report);

/// The elements of its list of ranks.
void write_ranks_json(Output& out, const Report& report);

/// The lines of OLCF's hello_jobstep, and of LUMI's `gpu_check -l`. They throw InputError for a snapshot that is
/// not of a step.
void write_hello_jobstep(Output& out, const Report& report);
void write_gpu_check(Output& out, const Report& report);

}  // namespace stepcheck
