#pragma once

#include "derive/run.h"

namespace stepcheck {

/// For NodeClass::use. A rank that sees several GPUs takes one of them if --device or LOCAL_RANK says so, or if another
/// rank sees them too. Otherwise they were given to it alone, and it is taken to use them all.
/// Of a running program nothing is assumed.
DeviceUse find_device_use(const Run& run, const NodeClass& node);

/// "each rank takes the GPU numbered like its local rank, since LOCAL_RANK is set", or that this is assumed.
std::string device_rule_words(const DeviceUse& use);

}  // namespace stepcheck
