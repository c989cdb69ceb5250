#pragma once

#include "cli/command.h"
#include "plan/plan.h"

namespace stepcheck {

Option device_option();
std::optional<DeviceRule> chosen_device(const Invocation& invocation);

/// The options that `plan` and `exec` share.
std::vector<Option> request_flags();

/// A request from those options, without its number of ranks. Throws UsageError.
Request read_request(const Invocation& invocation);

}  // namespace stepcheck
