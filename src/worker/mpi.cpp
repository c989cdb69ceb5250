// stepcheck-mpi-FAMILY identify|carry|measure: starts MPI and carries the supervisor's messages. Under `measure` it
// keeps the job's choice of NIC. It sends its MpiFacts once the library has loaded, and with `identify` nothing
// more. It sends them again before MPI_Init and after it, then its rank,
// and then obeys
//   send RANK BYTES SECONDS      ->  sent  or  timeout
//   receive SECONDS              ->  message RANK BYTES  or  timeout
//   transfers ORDER              ->  any number of  transfer TRANSFER,  and then  done  or  parked
//   finish  or  abort

#include <mpi.h>

#include <cstdlib>
#include <list>
#include <thread>

#include "base/json_codec.h"
#include "model/mpi_kinds.h"
#include "os/affinity.h"
#include "worker/mpi_worker.h"
#include "worker/worker.h"

#ifdef MPICH
// Before 4.2, MPI_Finalize over UCX flushes each connection and then blocks in a PMI barrier, where it no longer
// answers the flushes of slower ranks (pmodels/mpich pull request 6596). All our messages have been confirmed by then,
// so the flush is skipped. UCX closes the connections after the barrier.
extern "C" void* ucp_disconnect_nb(void* /*endpoint*/) { return nullptr; }
#endif

namespace stepcheck {
namespace {

/// MPI's own waits spin, which would take the CPU from workers that are still probing, and cannot give up.
template <class Test>
bool poll_until(const std::string& seconds, Test done) {
    const Deadline deadline = Deadline::after(Seconds{std::stod(seconds)});
    constexpr int tries_between_pauses = 16;  // Open MPI looks at its sockets only on every eighth call.
    for (Seconds pause{100e-6};; pause = std::min(pause * 1.3, Seconds{5e-3})) {
        for (int i = 0; i < tries_between_pauses; ++i) {
            if (done()) return true;
        }
        if (deadline.passed()) return false;
        std::this_thread::sleep_for(pause);
    }
}

bool completes(MPI_Request& request, const std::string& seconds) {
    return poll_until(seconds, [&] {
        int done = 0;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        return done != 0;
    });
}

/// "sent" means that the other supervisor has asked for it. The receipt is a message of our own: that of a synchronous
/// send may still be queued in the receiver when it stops making progress.
Message send_to(Message& order) {
    static std::list<std::string> buffers;  // A send that timed out may still be reading its buffer.
    const std::string& bytes = buffers.emplace_back(std::move(order[2]));
    const int rank = std::stoi(order[1]);
    MPI_Request letter{};
    MPI_Request receipt{};
    MPI_Irecv(nullptr, 0, MPI_BYTE, rank, receipt_tag, MPI_COMM_WORLD, &receipt);
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, gather_tag, MPI_COMM_WORLD, &letter);
    return {completes(receipt, order[3]) && completes(letter, order[3]) ? "sent" : "timeout"};
}

Message receive_any(const Message& order) {
    MPI_Status status{};
    const bool waiting = poll_until(order[1], [&] {
        int found = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, gather_tag, MPI_COMM_WORLD, &found, &status);
        return found != 0;
    });
    if (!waiting) return {"timeout"};
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string bytes(size, '\0');
    MPI_Recv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, gather_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request receipt{};
    MPI_Isend(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, receipt_tag, MPI_COMM_WORLD, &receipt);
    completes(receipt, order[1]);
    return {"message", std::to_string(status.MPI_SOURCE), std::move(bytes)};
}

void start_mpi(MpiFacts& facts) {
    const CpuSet before = thread_affinity();
    MPI_Init(nullptr, nullptr);
    if (const CpuSet after = thread_affinity(); after != before && !after.empty()) facts.cpus_after_init = after;
    facts.world_size = world_size();
    facts.readings = readings_after_init();
}

}  // namespace
}  // namespace stepcheck

int main(int argc, char** argv) {
    using namespace stepcheck;
    if (argc < 2) return 2;
    Channel supervisor = start_worker();
    const std::string_view mode = argv[1];
    MpiFacts facts;
    // Profilers such as Darshan define MPI_Init and PMPI_Init, and leave this one to the library.
    facts.library = MpiLibrary{library_description(), library_of(::dlsym(RTLD_NEXT, "MPI_Get_library_version"))};
    if (mode == "identify") facts.readings = readings_without_init();
    supervisor.send({pack(facts)});
    if (mode == "identify") ::_exit(0);

    if (identify_mpi(facts.library->description).is_cray()) facts.overrides = avert_cray_aborts(mode == "measure");
    supervisor.send({pack(facts)});
    start_mpi(facts);
    supervisor.send({pack(facts), pack(world_rank())});
    while (std::optional<Message> order = supervisor.receive()) {
        if (order->front() == "finish") break;
        if (order->front() == "abort") MPI_Abort(MPI_COMM_WORLD, 1);
        if (order->front() == "transfers") {
            run_transfers(supervisor, unpack<TransferOrder>(order->at(1)));
        } else {
            supervisor.send(order->front() == "send" ? send_to(*order) : receive_any(*order));
        }
    }
    MPI_Finalize();
#ifdef MPICH
    // From 4.2 on, MPICH leaves PMI in an exit handler. Without that, Hydra takes the rank for crashed.
    std::exit(0);
#else
    ::_exit(0);
#endif
}
