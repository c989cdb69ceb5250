#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "base/version.h"
#include "lint/job.h"
#include "lint/option_set.h"
#include "lint/shell/values.h"
#include "lint/slurm_model.h"
#include "model/site.h"

namespace stepcheck {
namespace {

auto refusal(std::string why, std::string edit = "") {
    return tl::unexpected(NoPlacement{NoPlacement::Kind::refused, std::move(why), std::move(edit)});
}
auto beyond_model(std::string why) { return tl::unexpected(NoPlacement{NoPlacement::Kind::unknown, std::move(why)}); }

std::optional<std::string> unknown_option(const OptionSet& options) {
    for (const char* const name : {"nodes", "ntasks", "ntasks-per-node", "cpus-per-task", "threads-per-core", "gpus",
                                   "gpus-per-node", "gpus-per-task", "ntasks-per-gpu", "gres"}) {
        if (options.has(name) && !options.count(name))
            return strfmt("--{} is {}", name,
                          has_gap(options.text(name)) ? "from " + gap_from(options.text(name)) : "no plain number");
    }
    for (const char* const name : {"cpu-bind", "gpu-bind", "hint", "distribution"}) {
        if (has_gap(options.text(name))) return strfmt("--{} is from {}", name, gap_from(options.text(name)));
    }
    return std::nullopt;
}

/// Such as "verbose,mask_cpu=0xfe" without its first word, and with a colon.
std::string plain_binding(const std::string& value) {
    const std::size_t list = std::min(value.find_first_of(":="), value.size());
    const auto words = filtered(split(value.substr(0, list), ','), [](const std::string& word) {
        return word != "v" && word != "verbose" && word != "q" && word != "quiet";
    });
    return join(words, ",") + (list < value.size() ? ":" + value.substr(list + 1) : "");
}

OptionSet options_in_force(const ScriptJob& job, OptionSet options, const OptionSet& own) {
    for (const auto& [name, option] : own) options[name] = option;
    if (job.slurm >= Version{23, 11} && own.has("nodes") && !own.has("ntasks") && options.has("ntasks-per-node"))
        options.erase("ntasks");
    for (const char* const name : {"cpu-bind", "gpu-bind"}) {
        if (options.has(name)) options[name].value = plain_binding(options.text(name));
        if (options.text(name).empty()) options.erase(name);
    }
    if (own.has_any({"threads-per-core", "cpu-bind"})) options.erase("hint");
    if (options.has("threads-per-core")) options.try_emplace("cpu-bind", ScriptOption{"threads"});
    if (options.text("hint") == "nomultithread") {
        options["threads-per-core"] = {"1"};
        options["cpu-bind"] = {"threads"};
    }
    return options;
}

std::optional<tl::unexpected<NoPlacement>> conflict_in(const ScriptJob& job, const OptionSet& options) {
    if (options.has("ntasks-per-gpu") && options.has_any({"gpus-per-task", "ntasks-per-node"}))
        return refusal(
            "srun refuses --ntasks-per-gpu together with --gpus-per-task or --ntasks-per-node, also where they come "
            "from the header",
            "remove one of them");
    if (job.slurm >= Version{23, 11} && job.slurm < Version{25, 5} && options.has("ntasks-per-gpu") &&
        job.options.has("cpus-per-task"))
        return refusal("this srun refuses --ntasks-per-gpu in a job that has --cpus-per-task",
                       "move --cpus-per-task from the header to the srun line");
    if (job.slurm >= Version{26, 5} && options.count("gres") > 0 && options.has("gpus-per-node"))
        return refusal("this srun refuses --gres together with --gpus-per-node, also where that comes from the header",
                       "remove --gres from the srun line");
    return std::nullopt;
}

/// What does not depend on which part of a node the job has.
std::optional<tl::unexpected<NoPlacement>> excess_in(const ScriptJob& job, const StepShape& step) {
    const OptionSet& options = step.options;
    if (job.options.count("nodes") && step.nodes > job.nodes)
        return refusal(strfmt("the step asks for {} nodes, and the job has {}", step.nodes, job.options.text("nodes")),
                       "ask for as many in the header");
    if (job.partition == nullptr || !job.site->node) return std::nullopt;
    if (step.threads > job.threads)
        return refusal(strfmt("the step asks for {} threads a core, and the job has {}", step.threads, job.threads),
                       strfmt("add #SBATCH --threads-per-core={}", step.threads));
    if (job.is_whole || options.has("overcommit") || job.options.has_any({"cpus-per-gpu", "exclusive"}) ||
        job.site->gpu_option == GpuOption::gres)
        return std::nullopt;
    const long held =
        long{job.tasks().value_or(job.nodes.value_or(1))} * job.options.count("cpus-per-task").value_or(1);
    // A share of memory can bring more cores.
    if (const long asked = long{step.tasks} * options.count("cpus-per-task").value_or(1);
        asked > held && job.threads == 1 && job.nodes && !job.options.has("mem-per-cpu"))
        return refusal(strfmt("the step asks for {} CPUs, and the job has {}", asked, held),
                       strfmt("ask for them in the header: --ntasks={} --cpus-per-task={}", step.tasks,
                              options.count("cpus-per-task").value_or(1)));
    const long gpus = std::max<long>(options.gpus_a_node().value_or(0),
                                     long{step.tasks_on(0)} * options.count("gpus-per-task").value_or(0));
    if (job.options.gpus_a_node() && gpus > job.options.gpus_a_node())
        return refusal(strfmt("the step asks for {} GPUs on a node, and the job has {}", gpus,
                              job.options.gpus_a_node().value_or(0)),
                       "ask for as many in the header");
    return std::nullopt;
}

}  // namespace

std::string StepShape::gpu_binding() const {
    if (options.has("gpu-bind")) return options.text("gpu-bind");
    if (options.has("ntasks-per-gpu")) return strfmt("single:{}", options.count("ntasks-per-gpu").value_or(1));
    return options.count("gpus-per-task") > 0 ? strfmt("per_task:{}", options.count("gpus-per-task").value_or(1)) : "";
}

tl::expected<StepShape, NoPlacement> shape_step(const ScriptJob& job, const OptionSet& inherited,
                                                const OptionSet& own) {
    StepShape step{options_in_force(job, inherited, own)};
    const OptionSet& options = step.options;
    if (const std::optional<std::string> why = unknown_option(options)) return beyond_model(*why);
    if (job.options.has("hetjob") || own.has("het-group")) return beyond_model("the job is heterogeneous");
    if (own.has("jobid") && !contains(own.text("jobid"), "SLURM_JOB"))
        return beyond_model("the step is in another job");
    if (const auto conflict = conflict_in(job, options)) return *conflict;
    step.threads = options.count("threads-per-core").value_or(job.threads);
    step.nodes = options.count("nodes").value_or(job.nodes.value_or(1));
    const int filling = job.is_whole && options.has("cpus-per-task")
                            ? job.cores() * step.threads / options.count("cpus-per-task").value_or(1)
                            : 1;
    long tasks = options.has("ntasks")
                     ? options.count("ntasks").value_or(1)
                     : long{step.nodes} * options.count("ntasks-per-node").value_or(std::max(filling, 1));
    if (const std::optional<int> each = options.count("ntasks-per-gpu")) {
        const long gpus = options.has("gpus")
                              ? options.count("gpus").value_or(0)
                              : std::min<long>(step.nodes, tasks) *
                                    options.gpus_a_node().value_or(job.options.gpus_a_node().value_or(0));
        // srun starts as many tasks as fit the GPUs, but on several nodes its own counts can keep it from that.
        const bool may_start_fewer = step.nodes > 1 && own.has_any({"ntasks", "nodes"}) && tasks < gpus * *each;
        if (gpus > 4'000'000 || (options.has("ntasks") && gpus > 0 && (tasks > gpus * *each || may_start_fewer)))
            return beyond_model("--ntasks-per-gpu and the count of tasks disagree");
        tasks = std::max(tasks, gpus * *each);
    }
    // Without --nodes in the header, the job's size comes from where it is submitted.
    if (!job.options.has("nodes") && !own.has("nodes") &&
        options.count("ntasks") > job.tasks().value_or(job.site->node ? count_of(job.site->node->gpus) : 1))
        return beyond_model("the script does not say how many nodes the job has");
    if (tasks > 4'000'000) return beyond_model("it has too many tasks");
    step.tasks = static_cast<int>(tasks);
    step.nodes = std::min(step.nodes, step.tasks);
    if (const auto excess = excess_in(job, step)) return *excess;
    return step;
}

}  // namespace stepcheck
