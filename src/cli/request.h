#pragma once

#include "cli/command.h"
#include "plan/plan.h"

namespace stepcheck {

/// The options that `plan` and `exec` share.
std::vector<Option> request_flags();

/// A request from those options, without its number of ranks. Throws UsageError.
Request read_request(const Invocation& invocation);

/// The reason, and on a second line the nearest request that fits.
std::string refusal_text(const Refusal& refusal, bool with_ranks);

}  // namespace stepcheck
