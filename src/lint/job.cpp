#include "lint/job.h"

#include <map>

#include "base/cpu_set.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/version.h"
#include "check/check.h"
#include "derive/locality.h"
#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"
#include "model/site.h"
#include "slurm/options.h"
#include "slurm/releases.h"
#include "slurm/srun_line.h"

namespace stepcheck {
namespace {

/// The options that sbatch puts into a variable, and that srun reads back.
const std::vector<std::pair<std::string, std::string>> passed_options{{"nodes", "SLURM_JOB_NUM_NODES"},
                                                                      {"ntasks", "SLURM_NTASKS"},
                                                                      {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
                                                                      {"threads-per-core", "SLURM_THREADS_PER_CORE"},
                                                                      {"hint", "SLURM_HINT"},
                                                                      {"distribution", "SLURM_DISTRIBUTION"},
                                                                      {"gpu-bind", "SLURM_GPU_BIND"},
                                                                      {"gpus", "SLURM_GPUS"},
                                                                      {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
                                                                      {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
                                                                      {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
                                                                      {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
                                                                      {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
                                                                      {"cpu-bind", "SLURM_CPU_BIND"},
                                                                      {"export", "SLURM_EXPORT_ENV"},
                                                                      {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
                                                                      {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
                                                                      {"overcommit", "SLURM_OVERCOMMIT"}};

int rounded_up(long dividend, long divisor) { return static_cast<int>((dividend + divisor - 1) / divisor); }

/// Without --nodes, the fewest that hold the tasks and the GPUs.
std::optional<int> node_count(const ScriptJob& job) {
    const OptionSet& options = job.options;
    if (options.has("nodes")) return options.count("nodes");
    const int tasks = options.count("ntasks").value_or(1);
    if (options.has("ntasks") && !options.count("ntasks")) return std::nullopt;
    if (const std::optional<int> each = options.count("ntasks-per-node")) return rounded_up(tasks, *each);
    if (!job.site->node || job.site->node->gpus.empty()) return tasks == 1 ? std::optional(1) : std::nullopt;
    const long gpus =
        std::max<long>(options.count("gpus").value_or(0), long{tasks} * options.count("gpus-per-task").value_or(0));
    const bool fits_one = gpus <= count_of(job.site->node->gpus) &&
                          long{tasks} * options.count("cpus-per-task").value_or(1) <= job.cores() * job.threads;
    return fits_one ? std::optional(1) : std::nullopt;
}

std::optional<int> tasks_a_node(const ScriptJob& job) {
    if (job.options.count("ntasks") && job.nodes)
        return rounded_up(job.options.count("ntasks").value_or(1), *job.nodes);
    return job.options.count("ntasks-per-node");
}

ScriptFinding limit_finding(const ScriptJob& job, const std::string& option, const std::string& summary,
                            const std::string& edit) {
    ScriptFinding found = script_finding(job.options.at(option).line, Severity::error, "site-limit", summary, edit);
    if (job.rules != nullptr)
        found.finding.evidence = {strfmt("that is by the profile of {}, as of {}", job.site->title, job.rules->date)};
    return found;
}

void check_partition(const ScriptJob& job, std::vector<ScriptFinding>& findings) {
    const Partition& partition = *job.partition;
    const std::size_t first = findings.size();
    if (partition.most_nodes && job.options.count("nodes") > partition.most_nodes)
        findings.push_back(limit_finding(job, "nodes",
                                         strfmt("{} allows {} nodes, and the job asks for {}", partition.name,
                                                *partition.most_nodes, job.options.text("nodes")),
                                         "ask for fewer nodes, or another partition"));
    if (partition.most_hours && minutes_of(job.options.text("time")) > *partition.most_hours * 60L &&
        (job.options.has("nodes") || !partition.below_nodes))
        findings.push_back(
            limit_finding(job, "time",
                          strfmt("{} allows {} h{}, and the job asks for {}", partition.name, *partition.most_hours,
                                 partition.below_nodes ? strfmt(" on fewer than {} nodes", *partition.below_nodes) : "",
                                 job.options.text("time")),
                          strfmt("write --time={}:00:00, or ask for another partition", *partition.most_hours)));
    // A reservation can have limits of its own.
    for (std::size_t i = first; i < findings.size() && job.options.has("reservation"); ++i)
        findings[i].finding.severity = Severity::note;
}

void check_node(const ScriptJob& job, std::vector<ScriptFinding>& findings) {
    const OptionSet& options = job.options;
    const int gpus = count_of(job.site->node->gpus);
    const long tasks = tasks_a_node(job).value_or(1);
    const std::map<std::string, long> gpus_asked{
        {"gres", options.count("gres").value_or(0)},
        {"gpus-per-node", options.count("gpus-per-node").value_or(0)},
        {"gpus-per-task", tasks * options.count("gpus-per-task").value_or(0)},
        {"gpus", options.has("nodes") && job.nodes ? rounded_up(options.count("gpus").value_or(0), *job.nodes) : 0}};
    for (const auto& [name, count] : gpus_asked) {
        if (count > gpus)
            findings.push_back(limit_finding(job, name,
                                             strfmt("a node has {} GPUs, and the job asks for {}", gpus, count),
                                             "ask for fewer on each node"));
    }
    const int cpus = job.cores() * job.threads;
    if (const long asked = tasks * options.count("cpus-per-task").value_or(0);
        asked > cpus && !options.has("overcommit") && !options.has("core-spec")) {
        ScriptFinding& found = findings.emplace_back(
            limit_finding(job, "cpus-per-task",
                          strfmt("a job can have {} CPUs of a node, and this one asks for {} x {}", cpus, tasks,
                                 options.text("cpus-per-task")),
                          "ask for fewer tasks"));
        const std::optional<Stretch> place = options.at("cpus-per-task").place;
        if (cpus / tasks > 0 && place) found.patch = {{*place, strfmt("--cpus-per-task={}", cpus / tasks)}};
        if (!found.patch.empty()) found.finding.edit = {"write " + found.patch.front().text};
    }
    if (job.rules->memory_gib && mebibytes_of(options.text("mem")) > *job.rules->memory_gib * 1024L)
        findings.push_back(limit_finding(job, "mem",
                                         strfmt("a job can have {} GiB of a node, and this one asks for {}",
                                                *job.rules->memory_gib, options.text("mem")),
                                         "write --mem=0 for all of it"));
    if (!job.rules->needs_gpu_request || options.asks_for_gpus() || !options.has("partition")) return;
    const std::string option =
        gpus_option(job.site->gpu_option, job.is_whole ? gpus : static_cast<int>(std::min<long>(tasks, gpus)));
    ScriptFinding& found = findings.emplace_back(script_finding(
        options.at("partition").line, job.is_whole ? Severity::note : Severity::warning, "gpu-not-requested",
        strfmt("{} is a partition of GPU nodes, and the job asks for no GPU", job.partition->name),
        "add #SBATCH " + option));
    if (const std::optional<Stretch> place = options.at("partition").place)
        found.patch = {{{place->end, place->end}, "\n#SBATCH " + option}};
}

}  // namespace

std::optional<int> ScriptJob::tasks() const {
    if (options.has("ntasks") || !nodes) return options.count("ntasks");
    const std::optional<int> each = options.count("ntasks-per-node");
    return each && long{*each} * *nodes <= 4'000'000 ? std::optional(*each * *nodes) : std::nullopt;
}

ScriptJob make_job(OptionSet options, const Site& site, const std::optional<Version>& slurm) {
    ScriptJob job{std::move(options), &site, site.slurm ? &*site.slurm : nullptr};
    job.slurm = slurm || job.rules == nullptr ? slurm : job.rules->release;
    if (job.rules != nullptr && job.rules->has_one_thread_a_core && !job.options.has_any({"threads-per-core", "hint"}))
        job.options["threads-per-core"] = {"1"};
    if (site.node) {
        job.cpus =
            all_cpus(*site.node) - (job.options.count("core-spec") == 0 ? CpuSet{} : reserved_cpus(site, *site.node));
        job.threads = job.options.text("hint") == "nomultithread"
                          ? 1
                          : std::min(job.options.count("threads-per-core").value_or(CpuSet::capacity),
                                     threads_per_core(*site.node));
    }
    job.nodes = node_count(job);
    if (job.rules == nullptr) return job;
    const std::string name =
        job.options.has("partition") ? job.options.text("partition") : job.rules->default_partition;
    job.partition = find_where(job.rules->partitions, [&](const Partition& one) {
        return one.name == name && (!one.below_nodes || (job.nodes && job.nodes < one.below_nodes));
    });
    if (job.partition == nullptr || !site.node) return job;
    const bool has_all_cores = long{tasks_a_node(job).value_or(1)} * job.options.count("cpus-per-task").value_or(1) >=
                               long{job.cores()} * job.threads;
    job.is_whole = job.partition->is_whole || (job.options.has("exclusive") && job.options.text("exclusive").empty()) ||
                   has_all_cores;
    return job;
}

std::optional<Unknown> why_unplaced(const ScriptJob& job) {
    if (!job.site->node) return Unknown{"the site is not known; name it with --site"};
    if (job.rules == nullptr || !job.rules->sockets)
        return Unknown{strfmt("the profile of {} does not say how Slurm sees a node", job.site->title)};
    if (!job.slurm) return Unknown{"Slurm's release is not known; name it with --slurm"};
    if (job.options.has("hetjob")) return Unknown{"the job is heterogeneous"};
    if (job.partition == nullptr)
        return Unknown{strfmt("the script names no partition of GPU nodes at {}", job.site->title)};
    if (!job.is_whole) return Unknown{"the job has a part of a node, and other jobs decide which"};
    if (job.options.has("core-spec") && job.options.count("core-spec") != 0 &&
        job.options.count("core-spec") != count_of(job.site->node->cores) - job.cores())
        return Unknown{"the job reserves cores of its own with --core-spec"};
    return std::nullopt;
}

void check_limits(const ScriptJob& job, std::vector<ScriptFinding>& findings) {
    const OptionSet& options = job.options;
    if (options.has("hetjob")) return;
    if (options.count("ntasks") && options.count("nodes") && options.count("ntasks-per-node") &&
        *options.count("ntasks") > long{*options.count("nodes")} * *options.count("ntasks-per-node")) {
        findings.push_back(script_finding(options.at("ntasks").line, Severity::error, "option-invalid",
                                          strfmt("{} tasks do not fit on {} nodes with {} each", options.text("ntasks"),
                                                 options.text("nodes"), options.text("ntasks-per-node")),
                                          "remove --ntasks, or correct one of the three"));
    }
    if (job.partition == nullptr) return;
    check_partition(job, findings);
    if (job.site->node) check_node(job, findings);
}

void export_job(const ScriptJob& job, Variables& variables) {
    const auto set = [&](const std::string& name, const std::string& value) { variables.set(name, {value}, 0, true); };
    const auto set_number = [&](const std::string& name, const std::optional<int>& value) {
        set(name, value ? std::to_string(*value) : gap(name));
    };
    for (const auto& [option, variable] : passed_options) {
        if (!job.options.has(option)) continue;
        const bool is_count = option.starts_with("n") || option.starts_with("cpus-") ||
                              option.starts_with("threads-") || option.starts_with("gpus");
        set(variable, is_count && !job.options.count(option) ? gap(variable) : job.options.text(option));
    }
    for (const char* const name : {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}) set_number(name, job.nodes);
    // sbatch takes a limit on threads for a count of tasks.
    const bool counts_threads = job.nodes && !job.options.has_any({"ntasks", "ntasks-per-node"}) &&
                                job.options.has_any({"threads-per-core", "hint"});
    for (const char* const name : {"SLURM_NTASKS", "SLURM_NPROCS"}) {
        if (counts_threads)
            set_number(name, *job.nodes * std::min(job.options.count("threads-per-core").value_or(1), 8));
        if (job.options.has_any({"ntasks", "ntasks-per-node"})) set_number(name, job.tasks());
    }
    for (const char* const name : {"SLURM_JOB_ID", "SLURM_JOBID"}) set(name, "1" + gap(name));
    if (job.options.gpus_a_node()) set_number("SLURM_GPUS_ON_NODE", job.options.gpus_a_node());
    if (job.is_whole) set_number("SLURM_CPUS_ON_NODE", job.cpus.size());
}

OptionSet inherited_options(const ScriptJob& job, const Variables& variables) {
    OptionSet options;
    for (const auto& [option, variable] : passed_options) {
        const std::optional<std::string> value = variables.exported(variable);
        if (value && (option != "cpus-per-task" || !job.slurm || inherits_cpus_per_task(*job.slurm)))
            options[option] = {*value, variables.find(variable)->line};
    }
    if (const std::optional<std::string> value = variables.exported("SRUN_CPUS_PER_TASK"))
        options["cpus-per-task"] = {*value};
    if (const std::optional<std::string> value = variables.exported("SRUN_EXPORT_ENV")) options["export"] = {*value};
    return options;
}

}  // namespace stepcheck
