#pragma once

// The files that a probing command reads and writes around its step. Each is touched only under a deadline.

#include "cli/command.h"
#include "os/deadline.h"
#include "snapshot/mask.h"

namespace stepcheck {

/// Throws InputError for a --site that cannot be used and for a --save that would destroy a file, so that neither
/// costs a run. `is_writer` says that this process can tell whether the snapshot could be written.
void check_user_files(const Invocation& invocation, bool is_writer, const Deadline& deadline);

/// The profile that --site or the environment chooses. With `speaks`, those that had to be skipped are named on
/// standard error.
Site chosen_site(const Invocation& invocation, const Deadline& deadline = Deadline::never(), bool speaks = true);

/// The mask for the user who runs this process.
Mask own_mask(const Environment& environment, const Deadline& deadline = Deadline::never());

/// Writes a snapshot that is already masked. With `is_one_of_many`, other nodes save to the same path.
/// Throws InputError.
void save_snapshot(const Snapshot& snapshot, const std::string& path, bool is_one_of_many, const Deadline& deadline);

}  // namespace stepcheck
