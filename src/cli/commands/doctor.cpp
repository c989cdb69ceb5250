#include <unistd.h>

#include "base/error.h"
#include "base/lists.h"
#include "cli/inspect.h"
#include "cli/present.h"
#include "gather/in_time.h"
#include "gather/over_srun.h"
#include "os/files.h"
#include "probe/software/rocm_tables.h"

namespace stepcheck {
namespace {

Snapshot inspect_side(const Invocation& invocation, const StepOptions& options, Side side) {
    Snapshot snapshot = inspect_shell(invocation, options);
    snapshot.software.front().side = side;
    return snapshot;
}

int compare_with_compute(const Invocation& invocation, const StepOptions& options) {
    const ComputeRequest request{invocation.passed_on, invocation.text("app"), options.timeout, options.schedule.end()};
    Snapshot snapshot = inspect_side(invocation, options, Side::login);
    Output progress = output_to(STDERR_FILENO, invocation.environment);
    const Fact<Snapshot> compute = ask_compute_side(invocation.environment, request, progress);
    if (compute) append_compute_side(snapshot, *compute);
    const int status = present_shell(snapshot, invocation, options);
    if (!compute) throw InputError("--compute: " + compute.error().reason);
    return status;
}

int run_doctor(const Invocation& invocation) {
    if (!invocation.passed_on.empty() && !invocation.has("compute")) {
        throw UsageError("what follows -- is for srun, and needs --compute");
    }
    StepOptions options = step_options(invocation);
    // A site's bad table is bad input, and not a probe that failed. One that hangs is left to the probe.
    std::ignore = in_time(options.schedule.input().within(options.timeout / 10), [&] {
        RocmTables::load(invocation.environment);
        return !read_gpu_models(invocation.environment).empty();
    });
    if (invocation.has("compute")) return compare_with_compute(invocation, options);
    if (options.task.local_id != 0) return 0;  // One task speaks for each node.
    if (invocation.has(compute_side_option)) {
        options.check_input = nullptr;  // The login side has the profile.
        answer_login_side(inspect_side(invocation, options, Side::compute), invocation.environment);
        return 0;
    }
    Snapshot snapshot = inspect_shell(invocation, options);
    return present_shell(snapshot, invocation, options);
}

}  // namespace

Command doctor_command() {
    std::vector<Option> options = report_options(false);
    append(options, probe_options());
    options.push_back({"compute", "", "Compare with a compute node, by starting a short job with srun"});
    options.push_back({compute_side_option, "", "What --compute runs in that job; not for use by hand"});
    return {.name = "doctor",
            .summary = "Check this shell's ROCm, modules, locale and limits",
            .options = options,
            .passes_on = "SRUN OPTIONS",
            .examples = {"stepcheck doctor", "stepcheck doctor --app /bin/sh --save ticket.json",
                         "stepcheck doctor --compute -- --gpus=1"},
            .run = run_doctor};
}

}  // namespace stepcheck
