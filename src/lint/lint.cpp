#include "lint/lint.h"

#include <memory>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "check/check.h"
#include "lint/header.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/shell.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "lint/steps.h"
#include "lint/task.h"
#include "model/site.h"

namespace stepcheck {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t most_steps = 200;

/// The script as its author meant it. sbatch refuses what this takes away.
std::string plain_text(std::string text, std::vector<ScriptFinding>& findings) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        throw InputError("it is saved as UTF-16, which sbatch cannot read; save it as UTF-8");
    if (text.find_first_of(std::string_view("\0\x01\x02", 3)) != std::string::npos)
        throw InputError("it is no job script: it is not text");
    if (!contains(text, "#SBATCH") && !contains(text, "srun"))
        throw InputError("it is no job script: it has no #SBATCH line and no srun");
    if (text.starts_with(byte_order_mark)) {
        text.erase(0, byte_order_mark.size());
        findings.push_back(script_finding(1, Severity::error, "script-malformed",
                                          "the file starts with a byte order mark, so sbatch will refuse it",
                                          "save it as UTF-8 without that mark"));
    }
    if (contains(text, "\r\n")) {
        text = replace_all(std::move(text), "\r\n", "\n");
        findings.push_back(script_finding(1, Severity::error, "script-malformed",
                                          "the lines end as on Windows (CRLF), so sbatch will refuse the script",
                                          "run dos2unix on it"));
    }
    return text;
}

/// After the last directive that sbatch reads.
std::size_t end_of_header(const std::string& text, const OptionSet& options) {
    std::size_t last = 0;
    for (const auto& [name, option] : options) last = std::max(last, option.place.value_or(Stretch{}).end);
    return std::min(text.find('\n', last), text.size() - 1) + 1;
}

/// Follows the job script itself, and hands its sruns on.
class ScriptReader {
public:
    ScriptReader(const ParsedShell& script, const ScriptJob& job, const LintOptions& options, LintedScript& result)
        : job_(job),
          result_(result),
          shell_(script, {[this](const Call& call) { take(call); }, options.read_file}),
          context_{job,
                   script.text,
                   end_of_header(script.text, job.options),
                   options.ignored,
                   options.device,
                   shell_,
                   follower_,
                   result.findings},
          is_read_whole_(!script.error_line) {}

    void read() {
        export_job(job_, shell_.variables());
        shell_.run_script();
        if (is_read_whole_) check_launcher();
    }

private:
    void take(Call call) {
        if (follower_ != nullptr) return follower_->follow(std::move(call));
        shell_.variables().attempt([&] {
            drop_prefixes(call, shell_);
            const auto dashes = std::ranges::find(call, "--", &Word::text);
            if (base_name(call.front().text) == "stepcheck" && call.size() > 1 && call[1].text == "watch" &&
                call.end() - dashes > 1)
                call.erase(call.begin(), dashes + 1);
            check_spooled_path(call);
            const std::string name = base_name(call.front().text);
            if (name == "srun") return take_step(call);
            if ((name == "bash" || name == "sh") && call.size() > 2 && call[1].text == "-c") {
                shell_.run_child(call[2].text, {});
            } else if (!is_helper(name)) {
                programs_.emplace_back(shell_.line(), call);
            }
        });
    }

    void take_step(const Call& call) {
        if (result_.steps.size() >= most_steps) throw InputError(strfmt("it has more than {} steps", most_steps));
        const std::string key = strfmt("{} {}", shell_.line(), join(texts_of(call), " "));
        if (seen_.insert(key).second) result_.steps.push_back(read_step(call, context_));
    }

    void check_spooled_path(const Call& call) {
        const bool is_sourced = (call.front().text == "source" || call.front().text == ".") && call.size() > 1;
        const auto is_beside = [](const Word& word) { return word.text.starts_with(gap(spooled_directory) + "/"); };
        if (job_.options.empty() ||
            !(base_name(call.front().text) == "srun" ? any(call, is_beside) : is_beside(call[is_sourced ? 1 : 0])))
            return;
        result_.findings.push_back(
            script_finding(shell_.line(), shell_.is_uncertain() ? Severity::note : Severity::warning, "spooled-path",
                           "this path starts from the script's own directory, but Slurm runs a copy of the script from "
                           "its spool directory",
                           "start it from $SLURM_SUBMIT_DIR, or write the whole path"));
    }

    /// The last program is taken for the application. A script or a tool that it cannot follow may hold the srun.
    void check_launcher() {
        if (!result_.steps.empty() || programs_.empty() || contains(context_.script, "mpirun") ||
            contains(context_.script, "mpiexec"))
            return;
        const auto& [line, call] = programs_.back();
        const std::string& program = call.front().text;
        const std::string name = base_name(program);
        const bool is_binary = program.starts_with("./") && !has_gap(program) && !contains(name, "sh") &&
                               !name.ends_with(".py") && !shell_.file(program);
        const bool may_start_ranks =
            name.starts_with("python") || name == "torchrun" || name == "singularity" || name == "apptainer";
        if (!(is_binary || may_start_ranks) || (job_.nodes <= 1 && (job_.tasks() <= 1 || name == "torchrun"))) return;
        const std::string asked =
            job_.nodes > 1 ? counted(job_.nodes.value_or(0), "node") : counted(job_.tasks().value_or(0), "task");
        ScriptFinding& found = result_.findings.emplace_back(script_finding(
            line, is_binary || (job_.nodes > 1 && !name.starts_with("python")) ? Severity::warning : Severity::note,
            "srun-missing", strfmt("the job asks for {}, but without srun {} runs once", asked, shorten(program, 60)),
            "before it, put srun"));
        if (may_start_ranks) found.finding.evidence = {"that is right only if it starts the other processes itself"};
        if (const std::optional<Stretch> place = call.front().place)
            found.patch = {{{place->begin, place->begin}, "srun "}};
    }

    const ScriptJob& job_;
    LintedScript& result_;
    Shell shell_;
    TaskFollower* follower_ = nullptr;
    StepContext context_;
    bool is_read_whole_;
    std::set<std::string> seen_;
    std::vector<std::pair<int, Call>> programs_;
};

/// The backslash then stands for that space, and the next line becomes a command of its own.
void check_continuations(const std::string& text, std::vector<ScriptFinding>& findings) {
    std::size_t begin = 0;
    int number = 0;
    for (const std::string& line : split(text, '\n')) {
        ++number;
        const std::size_t end = line.find_last_not_of(" \t") + 1;
        if (end < line.size() && line.substr(0, end).ends_with(" \\") && !contains(line, "#")) {
            findings.push_back(
                script_finding(number, Severity::warning, "script-malformed",
                               "a space follows the backslash, so the command does not go on in the next line",
                               "remove the spaces at the end of the line", {{{begin + end, begin + line.size()}, ""}}));
        }
        begin += line.size() + 1;
    }
}

void check_form(const ParsedShell& script, bool has_header, std::vector<ScriptFinding>& findings) {
    if (has_header && !script.text.starts_with("#!")) {
        findings.push_back(script_finding(1, Severity::error, "script-malformed",
                                          "the first line does not start with #!, so sbatch will refuse the script",
                                          "make #!/bin/bash the first line", {{{0, 0}, "#!/bin/bash\n"}}));
    }
    check_continuations(script.text, findings);
    // The grammar does not know all of bash, so this is no error.
    if (script.error_line) {
        findings.push_back(script_finding(*script.error_line, Severity::note, "script-malformed",
                                          "the script could not be read as bash from here, so steps may be missed",
                                          "look for an unclosed quote or bracket; 'bash -n FILE' checks that"));
    }
}

}  // namespace

LintedScript lint_script(const std::string& text, const LintOptions& options) {
    LintedScript result;
    std::vector<ScriptFinding>& findings = result.findings;
    result.text = plain_text(text, findings);
    const std::unique_ptr<const ParsedShell> script = parse_shell(result.text);
    OptionSet header = read_header(*script, findings);
    check_form(*script, !header.empty(), findings);
    const ScriptJob job = make_job(std::move(header), options.site, options.slurm);
    check_limits(job, findings);
    ScriptReader(*script, job, options, result).read();

    std::set<std::pair<int, std::string>> told;
    sort_by(findings, &ScriptFinding::line);
    std::erase_if(findings, [&](const ScriptFinding& found) {
        const std::string& id = found.finding.id;
        const bool is_ignored = has(options.ignored, id) || has(options.site.muted, id);
        if (is_ignored && !has(result.ignored, id)) result.ignored.push_back(id);
        return is_ignored ||
               !told.emplace(found.line,
                             id + (id == "option-invalid" || id == "script-malformed" ? found.finding.summary : ""))
                    .second;
    });
    return result;
}

const Site* site_of_script(const std::string& text, const std::vector<Site>& sites) {
    std::vector<std::string> words;
    for (const std::string& line : split(text, '\n')) {
        const std::string code = line.substr(line.starts_with("#SBATCH") ? 1 : 0);
        append(words, split_at_any(code.substr(0, code.find('#')), " \t\r=:\"'${}"));
    }
    const std::vector<int> fitting = indices_where(sites, [&](const Site& site) {
        return site.slurm && any(site.slurm->script_signs, [&](const std::string& sign) {
                   return any(words, [&](const std::string& word) {
                       return sign.ends_with('/') ? word.starts_with(sign) : word == sign;
                   });
               });
    });
    return fitting.size() == 1 ? &sites[fitting.front()] : nullptr;
}

}  // namespace stepcheck
