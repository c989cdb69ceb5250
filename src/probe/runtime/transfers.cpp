#include "probe/runtime/transfers.h"

#include "probe/runtime/gpu_runtime.h"

namespace stepcheck {
namespace {

Transfer setup_ending(int number, Outcome outcome, std::string detail) {
    Transfer transfer;
    transfer.from = number;
    transfer.outcome = outcome;
    transfer.detail = std::move(detail);
    return transfer;
}

/// The device that a rank tests with. Of several it takes one by its local id, as most programs do.
Fact<int> usable_device(const Rank& rank, const GpuChoice& gpu, const Environment& environment,
                        const Deadline& deadline) {
    if (rank.mpi.overrides.has(cray_gpu_switch)) {
        return unknown("without a GTL that loads, MPI could be started only with GPU support off");
    }
    if (!rank.devices) return tl::unexpected(rank.devices.error());
    if (rank.devices->empty()) return unknown("the rank sees no GPU");
    // A process of its own tries first, so that a GPU which does not work is neither blamed on MPI nor ends it.
    const int device = rank.local_id % count_of(*rank.devices);
    if (const auto why = why_copies_fail(gpu, device, environment, deadline)) {
        return unknown("a plain copy to the GPU failed: " + *why);
    }
    return device;
}

}  // namespace

std::vector<Transfer> exchange_device_buffers(MpiProbe& mpi, const Rank& rank, int number, const GpuChoice& gpu,
                                              const Environment& environment, Seconds patience,
                                              const Deadline& deadline) {
    Worker* const worker = mpi.running();
    if (worker == nullptr) {
        const Fact<int>& size = rank.mpi.world_size;
        return {setup_ending(number, Outcome::skipped, size ? "MPI has stopped" : size.error().reason)};
    }
    if (rank.mpi.world_size == 1 || !mpi.rank()) {
        return {setup_ending(number, Outcome::skipped, "it takes two ranks or more in one MPI job")};
    }

    const Fact<int> device = usable_device(rank, gpu, environment, deadline.within(patience * 4));
    const bool has_time = deadline.remaining() > patience;
    // The worker gives up a little before we give up on the worker.
    TransferOrder order{deadline.remaining().count() * 0.95, patience.count(), std::nullopt, gpu};
    std::vector<Transfer> transfers;
    if (device) order.device = *device;
    if (!device) transfers.push_back(setup_ending(number, Outcome::skipped, device.error().reason));
    Fact<Message> answer = worker->ask({"transfers", pack(order)}, deadline);
    for (; answer && answer->front() == "transfer"; answer = worker->answer(deadline)) {
        transfers.push_back(unpack<Transfer>(answer->at(1)));
    }
    if (answer && answer->front() == "done") return transfers;

    if (!answer) {
        const bool timed_out = worker->failure().value_or(WorkerFailure{}).timed_out;
        const Outcome lateness = has_time && interrupting_signal() == 0 ? Outcome::hung : Outcome::skipped;
        transfers.push_back(setup_ending(number, timed_out ? lateness : Outcome::crashed, answer.error().reason));
    }
    mpi.abandon(patience * 2);
    return transfers;
}

}  // namespace stepcheck
