#pragma once

#include "probe/runtime/mpi.h"
#include "worker/orders.h"

namespace stepcheck {

/// This rank's part in sending device buffers. Every rank of the step must call it. `patience` is how long one
/// message may take. After a crash or a hang anywhere, MPI is abandoned in all ranks.
std::vector<Transfer> exchange_device_buffers(MpiProbe& mpi, const Rank& rank, int number, const GpuChoice& gpu,
                                              const Environment& environment, Seconds patience,
                                              const Deadline& deadline);

}  // namespace stepcheck
