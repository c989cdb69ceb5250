#include "cli/present.h"

#include <unistd.h>

#include <functional>

#include "base/error.h"
#include "cli/user_files.h"
#include "model/site.h"
#include "os/files.h"
#include "report/html/page.h"
#include "report/text/findings_view.h"

namespace stepcheck {
namespace {

struct Format {
    std::string name;
    void (*write)(Output& out, const Report& report);
    bool line_for_each_thread = false;  // These keep standard output to their lines.
    bool is_passed_on = false;          // These go into tickets.
};

const std::vector<Format>& formats() {
    static const std::vector<Format> list{
        {"table", write_table},
        {"json", write_json, false, true},
        {"html", write_html, false, true},
        {"hello_jobstep", write_hello_jobstep, true},
        {"gpu_check", write_gpu_check, true},
    };
    return list;
}

const Format& format_of(const Invocation& invocation) {
    return *find_by(formats(), &Format::name, chosen_format(invocation));
}

/// Whichever of the file and the report cannot be written, the other still is.
int save_and_print(const std::function<void()>& save, const std::function<int()>& print) {
    std::exception_ptr failure;
    try {
        save();
    } catch (const InputError&) {
        failure = std::current_exception();
    }
    const int status = print();
    if (failure) std::rethrow_exception(failure);
    return status;
}

int print_report(const Run& run, const Assessment& assessment, const Invocation& invocation) {
    const Report report{run, assessment, invocation.has("trace")};
    Output out = output_to(STDOUT_FILENO, invocation.environment);
    format_of(invocation).write(out, report);
    out.flush();
    if (prints_thread_lines(invocation)) {
        Output errors = output_to(STDERR_FILENO, invocation.environment);
        write_findings(errors, report);
        errors.flush();
    }
    return assessment.exit_status(invocation.has("strict"));
}

}  // namespace

std::vector<Option> report_options(bool with_ranks) {
    std::vector<std::string> names;
    for (const Format& format : formats()) {
        if (with_ranks || !format.line_for_each_thread) names.push_back(format.name);
    }
    std::vector<Option> options{
        {"format", "FORMAT", "How to print the report", names},
        {"site", "NAME", "Judge by this site's profile, or by the one in this file"},
        {"strict", "", "Exit with 1 on a warning too"},
        {"ignore", "ID", "Leave out this finding; may be repeated"},
    };
    if (with_ranks) options.push_back({"trace", "", "Show how each rank's GPUs were filtered and renumbered"});
    return options;
}

Option save_option() { return {"save", "FILE", "Also write a snapshot, for a ticket or for 'stepcheck report'"}; }

std::string chosen_format(const Invocation& invocation) {
    return invocation.text("format").value_or(invocation.program_name == "hello_jobstep" ? "hello_jobstep" : "table");
}

bool prints_thread_lines(const Invocation& invocation) { return format_of(invocation).line_for_each_thread; }

std::vector<std::string> ignored_ids(const Invocation& invocation) {
    std::vector<std::string> ids = split(join(invocation.texts("ignore"), ","), ',');
    for (const std::string& id : ids) {
        if (const std::optional<std::string> why = why_no_id(id)) throw UsageError(*why);
    }
    return ids;
}

Assessment judge_masked(const Run& run, const std::vector<std::string>& ignore) {
    Assessment assessment = judge(run, ignore);
    for (Finding& finding : assessment.findings) {
        finding.fix = with_owner_variables(finding.fix);
        finding.edit = mapped(finding.edit, with_owner_variables);
    }
    return assessment;
}

int present_saved(const Snapshot& snapshot, const Invocation& invocation) {
    const Run run = derive_run(snapshot);
    return print_report(run, judge_masked(run, ignored_ids(invocation)), invocation);
}

int present_own(Snapshot& snapshot, const Invocation& invocation, const Deadline& deadline) {
    if (format_of(invocation).is_passed_on) {
        own_mask(invocation.environment, deadline).apply(snapshot);
        snapshot.step.planned_launch = with_owner_variables(snapshot.step.planned_launch);
        return present_saved(snapshot, invocation);
    }
    Mask().apply(snapshot);
    const Run run = derive_run(snapshot);
    return print_report(run, judge(run, ignored_ids(invocation)), invocation);
}

void save_if_asked(const Snapshot& snapshot, const Invocation& invocation, bool is_one_of_many,
                   const Schedule& schedule) {
    const std::optional<std::string> path = invocation.text("save");
    if (!path) return;
    Snapshot masked = snapshot;
    own_mask(invocation.environment, schedule.report_file()).apply(masked);
    save_snapshot(masked, *path, is_one_of_many, schedule.report_file());
}

int present_live(Snapshot& snapshot, const Invocation& invocation, bool is_one_of_many, const Schedule& schedule) {
    snapshot.site = chosen_site(invocation, schedule.report_file());
    return save_and_print([&] { save_if_asked(snapshot, invocation, is_one_of_many, schedule); },
                          [&] { return present_own(snapshot, invocation, schedule.report_file()); });
}

int write_watched(Output& out, std::vector<Snapshot>& snapshots, const Site& site, const Invocation& invocation) {
    const bool is_passed_on = format_of(invocation).is_passed_on;
    Mask mask = is_passed_on ? own_mask(invocation.environment, Deadline::never()) : Mask();
    for (Snapshot& snapshot : snapshots) {
        snapshot.site = site;
        mask.apply(snapshot);
    }
    const std::vector<Run> runs = mapped(snapshots, derive_run);
    const auto assessments = mapped(
        runs, [&](const Run& run) { return (is_passed_on ? judge_masked : judge)(run, ignored_ids(invocation)); });
    std::vector<int> order = numbers_below(count_of(runs));
    sort_by(order,
            [&](int i) { return std::pair(-assessments[i].exit_status(false), -assessments[i].exit_status(true)); });
    Report report{runs[order.front()], assessments[order.front()]};
    for (const int i : without(order, {order.front()})) report.other_steps.push_back({runs[i], assessments[i]});
    format_of(invocation).write(out, report);
    out.flush();
    return report.assessment.exit_status(invocation.has("strict"));
}

int present_watched(int descriptor, std::vector<Snapshot>& snapshots, const Site& site, const Invocation& invocation) {
    const Schedule schedule(invocation.seconds("timeout").value_or(default_timeout(0)));
    const auto save = [&] {
        for (Snapshot& snapshot : snapshots) {
            snapshot.site = site;
            save_if_asked(snapshot, invocation, snapshots.size() > 1, schedule);
        }
    };
    Output out = output_to(descriptor, invocation.environment);
    return save_and_print(save, [&] { return write_watched(out, snapshots, site, invocation); });
}

}  // namespace stepcheck
