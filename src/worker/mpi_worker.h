#pragma once

// The parts of the MPI worker.

#include <mpi.h>

#include "os/channel.h"
#include "worker/orders.h"

namespace stepcheck {

inline constexpr int gather_tag = 1;
inline constexpr int receipt_tag = 2;
inline constexpr int transfer_tag = 3;

int world_rank();
int world_size();

/// The start of MPI_Get_library_version, with the name and the release.
std::string library_description();
/// What the library says of its GPU support.
Readings readings_without_init();
Readings readings_after_init();

/// While it lives, MPI's calls return their errors.
class ErrorsReturned {
public:
    ErrorsReturned() { set(MPI_ERRORS_RETURN); }
    ErrorsReturned(const ErrorsReturned&) = delete;
    ErrorsReturned& operator=(const ErrorsReturned&) = delete;
    ~ErrorsReturned() { set(MPI_ERRORS_ARE_FATAL); }

private:
    static void set(MPI_Errhandler handler) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    }
};

/// Changes, in this process only, the variables over which Cray's MPI_Init would abort. Returns the changes.
Environment avert_cray_aborts(bool keeps_nic_policy);

/// Carries out a `transfers` order. After a crash, a hang or an error it does not return.
void run_transfers(Channel& supervisor, const TransferOrder& order);

}  // namespace stepcheck
