#pragma once

#include "base/cpu_set.h"

namespace stepcheck {

/// The CPUs that the calling thread may run on.
CpuSet thread_affinity();
/// False, with errno set, if the kernel refuses.
bool set_thread_affinity(const CpuSet& cpus);

}  // namespace stepcheck
