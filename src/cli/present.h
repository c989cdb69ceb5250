#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "check/judge.h"
#include "cli/command.h"
#include "gather/schedule.h"
#include "model/site.h"

namespace stepcheck {

/// The options of every command that ends in a report: --format, --site, --strict and --ignore.
/// `with_ranks` adds --trace and the formats that print a line for each thread.
std::vector<Option> report_options(bool with_ranks);

Option save_option();

/// The value of --format, or its default.
std::string chosen_format(const Invocation& invocation);
/// Whether that is one of the formats that print a line for each thread.
bool prints_thread_lines(const Invocation& invocation);

/// The ids given to --ignore. Throws UsageError for one that no check has.
std::vector<std::string> ignored_ids(const Invocation& invocation);

/// The verdict on a snapshot that has been masked, with fixes that its owner can paste.
Assessment judge_masked(const Run& run, const std::vector<std::string>& ignore = {});

/// Judges a snapshot that was read from a file, prints the report and returns the exit status.
int present_saved(const Snapshot& snapshot, const Invocation& invocation);

/// The same for one that was just made. It is masked if the format is one that people pass on.
int present_own(Snapshot& snapshot, const Invocation& invocation, const Deadline& deadline = Deadline::never());

/// Does what --save asks. With `is_one_of_many`, other nodes save to the same path.
void save_if_asked(const Snapshot& snapshot, const Invocation& invocation, bool is_one_of_many,
                   const Schedule& schedule);

/// For a snapshot that was just probed: gives it its site, saves it, and presents it.
int present_live(Snapshot& snapshot, const Invocation& invocation, bool is_one_of_many, const Schedule& schedule);

/// One report of all the steps that were watched, with the gravest first. It gives them their site, and returns the
/// exit status.
int write_watched(Output& out, std::vector<Snapshot>& snapshots, const Site& site, const Invocation& invocation);

/// The same on a descriptor, after doing what --save asks.
int present_watched(int descriptor, std::vector<Snapshot>& snapshots, const Site& site, const Invocation& invocation);

}  // namespace stepcheck
