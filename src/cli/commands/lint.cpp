#include "lint/lint.h"

#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/output.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/present.h"
#include "cli/request.h"
#include "cli/user_files.h"
#include "gather/in_time.h"
#include "gather/schedule.h"
#include "lint/lint_report.h"
#include "lint/patch.h"
#include "lint/shell/values.h"
#include "lint/steps.h"
#include "model/site.h"
#include "os/deadline.h"
#include "os/files.h"
#include "site/site.h"

namespace stepcheck {
namespace {

std::optional<Version> chosen_release(const Invocation& invocation) {
    const std::optional<std::string> text = invocation.text("slurm");
    if (!text) return std::nullopt;
    const Fact<Version> release = Version::parse(*text);
    if (!release || *release < Version{22, 5})
        throw UsageError(strfmt("--slurm takes a release from 22.05 on, such as 24.11, not '{}'", shorten(*text, 40)));
    return *release;
}

/// Only a small file in that directory or below it is read.
std::optional<std::string> read_beside(const std::string& directory, const std::string& path) {
    if (has_gap(path) || path.starts_with('/') || path.starts_with('~') || contains(path, "..")) return std::nullopt;
    const std::string file = directory + "/" + path;
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    const Fact<std::string> text = read_file(file, largest_script);
    return text && text->find_first_of(std::string_view("\0\x01\x02", 3)) == std::string::npos ? std::optional(*text)
                                                                                               : std::nullopt;
}

/// The site that is named or detected, and else the one that the script is plainly for.
class SiteChooser {
public:
    explicit SiteChooser(const Invocation& invocation) : invocation_(invocation), own_(chosen_site(invocation)) {}

    const Site& site_for(const std::string& script) {
        if (own_.name != Site{}.name || !named_site(invocation_.environment, invocation_.text("site")).empty())
            return own_;
        if (known_.empty())
            known_ = mapped(site_names({}), [](const std::string& name) { return choose_site({}, name); });
        const Site* const site = site_of_script(script, known_);
        return site != nullptr ? *site : own_;
    }

private:
    const Invocation& invocation_;
    Site own_;
    std::vector<Site> known_;
};

void save_steps(const LintedScript& script, const Invocation& invocation) {
    const auto predicted = filtered(script.steps, [](const ScriptStep& step) { return step.snapshot.has_value(); });
    if (predicted.empty()) throw InputError("no step could be predicted, so there is nothing to save");
    const Schedule schedule(invocation.seconds("timeout").value_or(default_timeout(0)));
    for (const ScriptStep& step : predicted) {
        if (step.snapshot)
            save_if_asked(*step.snapshot, invocation, predicted.size() > 1 || invocation.arguments.size() > 1,
                          schedule);
    }
}

int lint_file(Output& out, const std::string& path, SiteChooser& sites, const Invocation& invocation,
              const Deadline& deadline) {
    const bool is_stream = path == "-" || path.starts_with("/dev/");
    const auto read = [&] { return read_input_file(path == "-" ? "/dev/stdin" : path, largest_script); };
    const std::string text = is_stream ? read() : required_in_time(path, deadline, read);
    std::map<std::string, std::optional<std::string>> files;
    const auto read_once = [&](const std::string& name) {
        if (files.contains(name)) return files[name];
        // A job starts in the directory from which it was submitted.
        for (const std::string& directory : {directory_name(path), std::string(".")}) {
            if (!files[name]) files[name] = read_beside(directory, name);
        }
        return files[name];
    };
    const LintOptions options{sites.site_for(text), chosen_release(invocation), ignored_ids(invocation), read_once,
                              chosen_device(invocation)};
    try {
        const std::optional<Version> release =
            options.slurm || !options.site.slurm ? options.slurm : options.site.slurm->release;
        const LintedFile file{path, options.site, lint_script(text, options), release};
        const std::string format = chosen_format(invocation);
        if (invocation.has("diff")) {
            out.raw(patch_for(path, text, options));
        } else if (format == "table") {
            write_lint_text(out, file, invocation.arguments.size() == 1);
        } else {
            (format == "json" ? write_lint_json : write_lint_html)(out, file);
        }
        if (invocation.has("save")) save_steps(file.script, invocation);
        return file.assessment().exit_status(invocation.has("strict"));
    } catch (const InputError& error) {
        throw InputError(strfmt("{}: {}", path, error.what()));
    }
}

int run_lint(const Invocation& invocation) {
    if (invocation.arguments.empty()) throw UsageError("lint needs a job script");
    if (invocation.has("diff") && invocation.has("format"))
        throw UsageError("--diff prints a patch, so it takes no --format");
    if (chosen_format(invocation) == "html" && invocation.arguments.size() > 1)
        throw UsageError("--format html shows one script");
    chosen_release(invocation);
    ignored_ids(invocation);
    const Deadline deadline = Deadline::after(invocation.seconds("timeout").value_or(default_timeout(0)));
    check_user_files(invocation, true, deadline);
    SiteChooser sites(invocation);
    Output out = output_to(STDOUT_FILENO, invocation.environment);
    int status = 0;
    for (const std::string& path : invocation.arguments) {
        try {
            status = std::max(status, lint_file(out, path, sites, invocation, deadline));
        } catch (const InputError& error) {
            invocation.warn(error.what());
            status = 2;
        }
        out.flush();
    }
    return status;
}

}  // namespace

Command lint_command() {
    std::vector<Option> options = report_options(false);
    append(options, {{"slurm", "VERSION", "Predict for this release of Slurm, in place of the site's"},
                     {"diff", "", "Print the edits as a patch, for 'patch -p0'"},
                     device_option(),
                     save_option(),
                     {"timeout", "SECONDS", "Give up on a file that cannot be read within this time"}});
    return {.name = "lint",
            .summary = "Find the mistakes in a job script before you submit it; nothing of it is run",
            .options = options,
            .arguments = "FILE...",
            .examples = {"stepcheck train script 5 > job.sh && stepcheck lint job.sh --site lumi",
                         "stepcheck lint job.sh --site frontier --slurm 24.11 --format json"},
            .run = run_lint};
}

}  // namespace stepcheck
