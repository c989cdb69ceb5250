#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "cli/inspect.h"
#include "cli/present.h"
#include "gather/in_time.h"
#include "gather/over_srun.h"
#include "os/files.h"
#include "probe/software/rocm_tables.h"
#include "snapshot/fold.h"

namespace stepcheck {
namespace {

/// The switch that makes `doctor` the other side of --compute.
constexpr const char* compute_side_option = "as-compute-side";

Snapshot inspect_side(const Invocation& invocation, const StepOptions& options, Side side) {
    Snapshot snapshot = inspect_shell(invocation, options);
    snapshot.software.front().side = side;
    snapshot.hosts.front().ranks = {side == Side::login ? 0 : options.task.rank + 1};
    return snapshot;
}

int compare_with_compute(const Invocation& invocation, const StepOptions& options) {
    SrunRequest request{
        {"--time=2"}, {"doctor", strfmt("--{}", compute_side_option)}, options.timeout, options.schedule.end()};
    append(request.srun_options, invocation.passed_on);
    if (options.app) request.arguments.push_back("--app=" + *options.app);
    if (options.image) request.arguments.push_back("--image=" + *options.image);
    Folder sides;
    sides.add(inspect_side(invocation, options, Side::login));
    Output progress = output_to(STDERR_FILENO, invocation.environment);
    const std::string srun = join(flattened<std::string>({{"srun"}, mapped(invocation.passed_on, shell_word)}), " ");
    progress.line(strfmt("Waiting for a compute node from {}, for {:.4g} s at most", srun, options.timeout.count()),
                  Style::dim);
    progress.flush();
    const Fact<Snapshot> compute = gather_over_srun(invocation.environment, request, progress);
    if (compute) sides.add(*compute);
    Snapshot snapshot = std::move(sides).finish();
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
        send_over_srun(inspect_side(invocation, options, Side::compute), options.task.rank);
        return 0;
    }
    Snapshot snapshot = inspect_shell(invocation, options);
    return present_shell(snapshot, invocation, options);
}

}  // namespace

Command doctor_command() {
    std::vector<Option> options = report_options(false);
    append(options, probe_options());
    options.push_back(image_option());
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
