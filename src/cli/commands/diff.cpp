#include <unistd.h>

#include "base/error.h"
#include "cli/present.h"
#include "cli/user_files.h"
#include "os/files.h"
#include "report/text/diff_view.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

int run_diff(const Invocation& invocation) {
    const std::vector<std::string>& paths = invocation.arguments;
    if (paths.size() != 2) throw UsageError("diff needs two snapshots, as written by --save");
    const Snapshot first = load_snapshot(paths[0]);
    const Snapshot second = load_snapshot(paths[1]);
    const Run before = derive_run(first);
    const Run after = derive_run(second);
    const Assessment was = judge_masked(before, ignored_ids(invocation));
    const Assessment is = judge_masked(after, ignored_ids(invocation));

    Output out = output_to(STDOUT_FILENO, invocation.environment);
    const auto write = chosen_format(invocation) == "json" ? write_diff_json : write_diff_table;
    std::vector<std::string> names = paths;
    if (chosen_format(invocation) == "json") {
        const Mask mask = own_mask(invocation.environment);
        for (std::string& name : names) mask.apply(name);
    }
    write(out, {names[0], {before, was}}, {names[1], {after, is}});
    out.flush();
    return 0;
}

}  // namespace

Command diff_command() {
    return {.name = "diff",
            .summary = "Show what matters between a run that worked and one that fails",
            .options = {{"format", "FORMAT", "How to print the differences", {"table", "json"}},
                        {"ignore", "ID", "Leave out this finding; may be repeated"}},
            .arguments = "FILE...",
            .examples = {"stepcheck doctor --save a.json; HSA_XNACK=1 stepcheck doctor --save b.json; stepcheck diff "
                         "a.json b.json"},
            .run = run_diff};
}

}  // namespace stepcheck
