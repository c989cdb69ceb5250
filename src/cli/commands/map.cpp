#include "base/lists.h"
#include "cli/inspect.h"
#include "cli/present.h"
#include "cli/request.h"

namespace stepcheck {
namespace {

int run_map(const Invocation& invocation) { return inspect_step(invocation, step_options(invocation)); }

}  // namespace

Command map_command() {
    std::vector<Option> options = report_options(true);
    append(options, probe_options());
    append(options, {image_option(), device_option()});
    options.push_back({"no-mpi", "", "Never start MPI; each node reports on its own"});
    return {.name = "map",
            .summary = "Show where each rank landed, judge that, and print the fix",
            .options = options,
            .examples = {"stepcheck", "srun -n8 -c7 --threads-per-core=1 --gpus-per-task=1 stepcheck",
                         "srun -n8 -c7 --threads-per-core=1 --gpus-per-node=8 stepcheck --device local-rank",
                         "srun -n8 --gpus-per-task=1 stepcheck --trace",
                         "srun -n8 stepcheck --format json --save step.json"},
            .run = run_map};
}

}  // namespace stepcheck
