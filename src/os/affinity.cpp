#include "os/affinity.h"

#include <sched.h>

#include <array>

namespace stepcheck {
namespace {
// One cpu_set_t holds 1,024 CPUs, and the kernel refuses a mask that is smaller than its own.
using KernelMask = std::array<cpu_set_t, CpuSet::capacity / CPU_SETSIZE>;
}  // namespace

CpuSet thread_affinity(int thread) {
    KernelMask mask{};
    CpuSet cpus;
    if (::sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
    for (int cpu = 0, left = CPU_COUNT_S(sizeof mask, mask.data()); left > 0; ++cpu) {
        if (!CPU_ISSET_S(cpu, sizeof mask, mask.data())) continue;
        cpus.insert(cpu);
        --left;
    }
    return cpus;
}

bool set_thread_affinity(const CpuSet& cpus) {
    KernelMask mask{};
    for (const int cpu : cpus.members()) CPU_SET_S(cpu, sizeof mask, mask.data());
    return ::sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

}  // namespace stepcheck
