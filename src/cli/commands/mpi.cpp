#include "base/lists.h"
#include "cli/inspect.h"
#include "cli/present.h"
#include "probe/runtime/transfers.h"

namespace stepcheck {
namespace {

int run_mpi(const Invocation& invocation) {
    const Environment& environment = invocation.environment;
    StepOptions options = step_options(invocation);
    options.exercise = [&](MpiProbe& mpi, RankReport& report, const GpuChoice& gpu) {
        report.transfers = exchange_device_buffers(mpi, report.rank, report.number, gpu, environment,
                                                   options.timeout / 15, options.schedule.workers());
    };
    return inspect_step(invocation, options);
}

}  // namespace

Command mpi_command() {
    std::vector<Option> options = report_options(false);
    append(options, probe_options());
    return {.name = "mpi",
            .summary = "Send device buffers through MPI, verify every byte, and time them",
            .options = options,
            .examples = {"srun -N2 -n16 --gpus-per-node=8 stepcheck mpi",
                         "srun -N2 -n16 --gpus-per-node=8 stepcheck mpi --app ./app", "mpirun -n 2 stepcheck mpi"},
            .run = run_mpi};
}

}  // namespace stepcheck
