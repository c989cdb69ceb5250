#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "cli/present.h"
#include "cli/user_files.h"
#include "os/files.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

int run_report(const Invocation& invocation) {
    if (invocation.arguments.empty()) throw UsageError("report needs a snapshot, as written by --save");
    std::vector<Snapshot> snapshots = load_snapshots(invocation.arguments);
    if (snapshots.size() > 1 && chosen_format(invocation) != "table") {
        throw UsageError(strfmt("--format {} shows one run, and these files are of {}", chosen_format(invocation),
                                snapshots.size()));
    }
    int status = 0;
    for (Snapshot& snapshot : snapshots) {
        if (&snapshot != snapshots.data()) {
            Output out = output_to(STDOUT_FILENO, invocation.environment);
            out.line();
            out.flush();
        }
        if (invocation.has("site")) snapshot.site = chosen_site(invocation);
        status = std::max(status, present_saved(snapshot, invocation));
    }
    return status;
}

}  // namespace

Command report_command() {
    return {.name = "report",
            .summary = "Judge saved snapshots, on any machine",
            .options = report_options(true),
            .arguments = "FILE|DIRECTORY...",
            .examples = {"stepcheck --save here.json && stepcheck report here.json",
                         "srun -n8 stepcheck --no-mpi --save nodes/ && stepcheck report nodes"},
            .run = run_report};
}

}  // namespace stepcheck
