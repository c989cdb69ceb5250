#pragma once

#include "base/cpu_set.h"

namespace stepcheck {

/// The CPUs that a thread may run on, by default the calling one. None if it has gone.
CpuSet thread_affinity(int thread = 0);
/// False, with errno set, if the kernel refuses.
bool set_thread_affinity(const CpuSet& cpus);

}  // namespace stepcheck
