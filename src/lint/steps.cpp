#include "lint/steps.h"

#include <array>

#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "check/judge.h"
#include "derive/run.h"
#include "derive/visibility.h"
#include "fix/action.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "lint/predicted_step.h"
#include "lint/script_finding.h"
#include "lint/shell/shell.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"
#include "lint/slurm_model.h"
#include "lint/srun_patch.h"
#include "lint/task.h"
#include "slurm/options.h"

namespace stepcheck {
namespace {

/// Nodes differ only in their numbers and, by one, in their count of tasks. So these many and the last stand for all.
constexpr int most_nodes_followed = 3;

/// An unknown word where the program should be is taken for it, unless its name or what follows says otherwise.
bool may_be_options(const SrunLine& line) {
    if (line.program >= count_of(line.words) || !line.words[line.program].text.starts_with('\x01')) return false;
    const std::string name = to_lower(gaps_in(line.words[line.program].text).front());
    const bool is_whole_word = line.words[line.program].text.size() == name.size() + 2;
    const std::string next = line.program + 1 < count_of(line.words) ? line.words[line.program + 1].text : "";
    return is_whole_word &&
           (any(std::array{"arg", "opt", "flag", "bind", "srun", "slurm", "param"},
                [&](const char* part) { return contains(name, part); }) ||
            (next.starts_with("--") && !long_option_name(option_name(next), SlurmCommand::srun).empty()) ||
            next.starts_with("-n") || next.starts_with("-N"));
}

class StepReader {
public:
    StepReader(const Call& call, const StepContext& context)
        : context_(context), job_(context.job), shell_(context.shell), line_{call}, step_{context.shell.line()} {}

    ScriptStep read() && {
        const std::size_t known = context_.findings.size();
        line_.program = 1 + read_options({line_.words.begin() + 1, line_.words.end()}, SlurmCommand::srun, step_.line,
                                         line_.own, context_.findings);
        if (context_.findings.size() > known) return refused("srun refuses its options");
        if (may_be_options(line_))
            return unplaced("its options come from " + gap_from(line_.words[line_.program].text));
        if (find_by(line_.words, &Word::text, ":") != nullptr) return unplaced("the step is heterogeneous");
        const OptionSet inherited = inherited_options(job_, shell_.variables());
        const auto shape = shape_step(job_, inherited, line_.own);
        step_.is_resolved = shape || shape.error().kind != NoPlacement::Kind::unknown;
        loses_variables_ =
            to_lower(line_.own.has("export") ? line_.own.text("export") : inherited.text("export")) == "none";
        const TaskProgram first = follow_task(shape ? &*shape : nullptr, 0, 0, nullptr).program;
        step_.is_helper = first.program.empty();
        if (!step_.is_helper) check_traps(shape ? &*shape : nullptr, first);
        if (!shape) return without_placement(shape.error());
        if (step_.is_helper && !line_.own.has("cpu-bind")) return unplaced("it runs no application");
        if (const std::optional<Unknown> why = why_unplaced(job_)) return unplaced(why->reason);
        return predict(*shape);
    }

private:
    ScriptStep unplaced(const std::string& why) {
        step_.why_not = with_gaps_named(why);
        return std::move(step_);
    }

    ScriptStep refused(const std::string& why) {
        step_.is_resolved = step_.is_refused = true;
        return unplaced(why);
    }

    ScriptStep without_placement(const NoPlacement& none) {
        if (none.kind == NoPlacement::Kind::unknown) return unplaced(none.why);
        ScriptFinding& found = context_.findings.emplace_back(script_finding(
            step_.line, Severity::error, none.kind == NoPlacement::Kind::refused ? "step-refused" : "mask-outside-job",
            none.why, none.edit));
        if (constexpr std::string_view lead = "write "; none.edit.starts_with(lead)) {
            const std::string option = none.edit.substr(lead.size());
            found.patch =
                patch_srun({{Verb::drop_option, option_name(option), "srun"}, {Verb::add_option, option, "srun"}},
                           line_, context_.script, context_.header_end);
            found.finding.edit = {strfmt("give srun {}", option)};
        }
        return refused("srun will refuse it");
    }

    PredictedTask follow_task(const StepShape* shape, int node, int local, const TaskPlace* place) {
        PredictedTask task{shape != nullptr ? shape->rank_of(node, local) : 0, place != nullptr ? *place : TaskPlace{}};
        task.slurms_list = join_numbers(job_.rules != nullptr && job_.rules->confines_devices
                                            ? numbers_below(count_of(task.place.gcds))
                                            : task.place.gcds);
        TaskFollower follower(shell_);
        context_.follower = &follower;
        shell_.as_task([&] {
            Variables& variables = shell_.variables();
            const auto set = [&](const char* name, const std::string& value) { variables.set(name, {value}, 0, true); };
            for (const std::string& name : loses_variables_ ? task_variables() : std::vector<std::string>{})
                variables.set(name, {}, 0);
            set("SLURM_PROCID", std::to_string(task.rank));
            set("SLURM_LOCALID", std::to_string(local));
            set("SLURM_NODEID", std::to_string(node));
            if (shape != nullptr) {
                for (const char* const name : {"SLURM_NTASKS", "SLURM_NPROCS"}) set(name, std::to_string(shape->tasks));
                for (const char* const name : {"SLURM_NNODES", "SLURM_STEP_NUM_NODES"})
                    set(name, std::to_string(shape->nodes));
                if (shape->options.has("cpus-per-task"))
                    set("SLURM_CPUS_PER_TASK", shape->options.text("cpus-per-task"));
            }
            // srun overwrites what the script has set.
            if (place == nullptr || !place->gcds.empty())
                set("ROCR_VISIBLE_DEVICES", place != nullptr ? task.slurms_list : gap("ROCR_VISIBLE_DEVICES"));
            follower.follow({line_.words.begin() + line_.program, line_.words.end()});
        });
        context_.follower = nullptr;
        task.program = std::move(follower).result();
        return task;
    }

    void check_traps(const StepShape* shape, const TaskProgram& task) {
        const auto matters = [&](const EarlyUse& use) {
            return shape == nullptr || (use.name == "SLURM_NODEID"    ? shape->nodes
                                        : use.name == "SLURM_LOCALID" ? shape->tasks_on(0)
                                                                      : shape->tasks) > 1;
        };
        const auto report = [&](const std::vector<EarlyUse>& uses, Severity severity, bool is_shell_code) {
            for (const EarlyUse& use : filtered(uses, matters)) {
                const bool can_escape = is_shell_code && use.escapable_at;
                ScriptFinding& found = context_.findings.emplace_back(
                    script_finding(use.line, severity, "expanded-too-early",
                                   strfmt("the job script expands ${} once, so all tasks of line {} get the value 0",
                                          use.name, step_.line),
                                   can_escape ? strfmt("write \\${}, so that each task expands it", use.name)
                                              : strfmt("let each task expand it: srun sh -c '... ${} ...'", use.name)));
                if (can_escape) found.patch = {{{*use.escapable_at, *use.escapable_at}, "\\"}};
                if (can_escape) append(found.patch, escaped_arguments(*use.escapable_at));
            }
        };
        report(task.early_uses, Severity::warning, true);
        report(early_uses_in(join(texts_of({line_.words.begin() + line_.program, line_.words.end()}), " ")),
               Severity::warning, false);
        for (const auto& [name, value] : task.variables) {
            if (shape != nullptr && (!task.starts_ranks || !name.ends_with("RANK")))
                report(early_uses_in(value), name == "RANK" ? Severity::note : Severity::warning, false);
        }
        if (loses_variables_) check_export();
    }

    /// A wrapper that is written without escapes has lost its arguments too.
    std::vector<Replacement> escaped_arguments(std::size_t from) const {
        const std::string_view script = context_.script;
        const std::size_t command = script.find("exec ", from);
        const std::size_t dollar =
            script.find_first_not_of(" \"", command == std::string::npos ? command : command + 4);
        const bool is_near =
            dollar != std::string::npos && std::ranges::count(script.substr(from, dollar - from), '\n') <= 3;
        return is_near && (script.substr(dollar, 2) == "$*" || script.substr(dollar, 2) == "$@")
                   ? std::vector<Replacement>{{{dollar, dollar}, "\\"}}
                   : std::vector<Replacement>{};
    }

    void check_export() {
        const auto names = filtered(
            std::vector<std::string>{"OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES", "MPICH_GPU_SUPPORT_ENABLED",
                                     "LD_LIBRARY_PATH", "HSA_XNACK", "NCCL_SOCKET_IFNAME", "MASTER_ADDR", "PYTHONPATH"},
            [&](const std::string& name) { return shell_.variables().exported(name).has_value(); });
        if (names.empty() || line_.own.has("export") || !job_.options.has("export")) return;
        ScriptFinding& found = context_.findings.emplace_back(script_finding(
            job_.options.at("export").line, Severity::warning, "export-none",
            strfmt("srun inherits --export=NONE, so the tasks of line {} do not get {}", step_.line, join(names, ", ")),
            "add 'export SLURM_EXPORT_ENV=ALL' after the header"));
        found.patch = {{{context_.header_end, context_.header_end}, "export SLURM_EXPORT_ENV=ALL\n"}};
    }

    /// Only the script shows that a task was meant to have more GPUs than it gets.
    static void blame_closest(std::vector<Finding>& findings, const StepShape& shape, const PredictedNode& node) {
        const int asked = shape.options.count("gpus-per-task").value_or(0);
        const int given = count_of(node.tasks.front().place.gcds);
        Finding* const unused = find_by(findings, &Finding::id, "gpu-unused");
        if (shape.gpu_binding() != "closest" || given >= asked || unused == nullptr) return;
        Finding& finding = *unused;
        finding.severity = Severity::warning;
        finding.evidence = {
            strfmt("a task asks for {} GPUs, and --gpu-bind=closest leaves it the {} beside its cores", asked, given)};
        finding.actions = {{Verb::drop_option, "--gpu-bind", "srun"},
                           {Verb::add_option, strfmt("--gpu-bind=per_task:{}", asked), "srun"}};
        finding.edit = edit_words(finding.actions);
        finding.fix.clear();
        finding.is_of_binding = false;
        // Their fixes are for the GPUs that the tasks have now.
        std::erase_if(findings, [](const Finding& other) { return other.is_of_binding; });
    }

    ScriptStep predict(const StepShape& shape) {
        std::vector<PredictedNode> nodes;
        for (const int index : sorted_set(
                 flattened<int>({numbers_below(std::min(shape.nodes, most_nodes_followed)), {shape.nodes - 1}}))) {
            const bool is_like_last = !nodes.empty() && count_of(nodes.back().tasks) == shape.tasks_on(index);
            const auto places = is_like_last ? nodes.back().places : place_tasks(job_, shape, shape.tasks_on(index));
            if (!places)
                return shell_.is_in_background() && places.error().kind == NoPlacement::Kind::mask_outside
                           ? unplaced("it runs beside other steps")
                           : without_placement(places.error());
            if (step_.is_helper) return unplaced("it runs no application");
            if (shell_.is_in_background() &&
                (shape.nodes != job_.nodes || line_.own.has_any({"exact", "overlap"}) || places->cpus != job_.cpus))
                return unplaced("it runs beside other steps");
            PredictedNode& node = nodes.emplace_back(PredictedNode{index, *places});
            for (const TaskPlace& place : places->tasks) {
                const TaskProgram& program =
                    node.tasks.emplace_back(follow_task(&shape, index, count_of(node.tasks), &place)).program;
                if (!program.why_unknown.empty()) return unplaced(program.why_unknown);
                if (program.cpus && !job_.cpus.contains(*program.cpus))
                    return unplaced("its wrapper names CPUs that the job does not have");
                for (const auto& [name, value] : program.variables) {
                    if (has_gap(value) && has(visibility_variables, name))
                        return unplaced(strfmt("{} comes from {}", name, gap_from(value)));
                }
            }
        }
        step_.snapshot = predicted_step(job_, shape, nodes);
        step_.snapshot->step.device = context_.device;
        step_.why_not = with_gaps_named(nodes.front().tasks.front().program.unread_script);
        std::vector<Finding> findings = judge(derive_run(*step_.snapshot), context_.ignored).findings;
        blame_closest(findings, shape, nodes.front());
        for (Finding& finding : findings) {
            if (!step_.why_not.empty()) {
                finding.severity = Severity::note;
                finding.evidence.push_back(step_.why_not);
            }
            std::vector<Replacement> patch = patch_srun(finding.actions, line_, context_.script, context_.header_end);
            context_.findings.push_back({step_.line, std::move(finding), std::move(patch)});
        }
        return std::move(step_);
    }

    const StepContext& context_;
    const ScriptJob& job_;
    Shell& shell_;
    SrunLine line_;
    ScriptStep step_;
    bool loses_variables_ = false;
};

}  // namespace

ScriptStep read_step(const Call& call, const StepContext& context) { return StepReader(call, context).read(); }

}  // namespace stepcheck
