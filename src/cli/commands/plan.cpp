#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "cli/plan_target.h"
#include "cli/present.h"
#include "cli/request.h"
#include "derive/locality.h"
#include "launch/batch_script.h"
#include "model/mpi_kinds.h"
#include "os/child.h"
#include "os/files.h"
#include "plan/planned_step.h"
#include "probe/process/launcher.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

constexpr int most_planned_ranks = 1024;
constexpr int most_planned_nodes = 100'000;

/// Runs this same command as a step that is given all that the job has on its first node.
int plan_in_a_step(const Invocation& invocation) {
    Environment environment = invocation.environment;
    Words command = whole_node_step(environment);
    append(command, {own_program(), "plan", strfmt("--nodes={}", slurm_job_nodes(environment))});
    for (const auto& [name, values] : invocation.options) {
        command.push_back(name == "smt" ? "--smt" : strfmt("--{}={}", name, values.back()));
    }
    ::execvpe("srun", exec_arguments(command).data(), exec_arguments(environment.assignments()).data());
    throw InputError(strfmt("cannot run srun to look at this job's node: {}", std::strerror(errno)));
}

Request plan_request(const Invocation& invocation, const PlanTarget& target) {
    Request request = read_request(invocation);
    request.ranks_per_gpu = invocation.count("ranks-per-gpu", most_planned_ranks);
    if (request.ranks_per_gpu && request.gpus_per_rank)
        throw UsageError("give --gpus-per-rank or --ranks-per-gpu, not both");
    const int gpus = count_of(target.resources.gcds);
    const int each = request.gpus_per_rank.value_or(1);
    const int filling = gpus == 0 || each == 0 ? count_of(numa_domains_of(target.hardware, target.resources.cpus))
                                               : gpus * request.ranks_per_gpu.value_or(1) / each;
    request.ranks =
        invocation.count("ranks-per-node", most_planned_ranks).value_or(std::clamp(filling, 1, most_planned_ranks));
    return request;
}

/// Where the job will have a part of a node, each GPU brings its share of the cores, and more would cost more.
Plan planned(const Invocation& invocation, const PlanTarget& target) {
    Request request = plan_request(invocation, target);
    auto plan = make_plan(target.hardware, target.resources, request);
    if (!plan) throw InputError(refusal_text(plan.error(), true));
    if (request.threads || invocation.text("as") != "sbatch" || target.resources.gcds.empty()) return *plan;
    const int share = target.resources.cores * plan->request.gpus_per_rank.value_or(0) /
                      count_of(target.resources.gcds) / request.ranks_per_gpu.value_or(1);
    request.threads = std::clamp(share, 1, plan->request.threads.value_or(1));
    const auto narrow = make_plan(target.hardware, target.resources, request);
    return narrow && share > 0 && shares_nodes(target.resources, *narrow, target.context.nodes, target.site) ? *narrow
                                                                                                             : *plan;
}

/// What to print, and the launch in it.
std::pair<Words, Launch> plan_lines(const Invocation& invocation, const PlanTarget& target, const Plan& plan) {
    LaunchContext context = target.context;
    const std::string wanted = invocation.text("as").value_or(to_string(context.launcher));
    if (wanted == "sbatch" && target.site.launcher == Launcher::flux)
        throw UsageError(target.site.title + " runs Flux; use --as flux");
    context.launcher = spelled<Launcher>(wanted).value_or(Launcher::srun);
    context.total_ranks = context.nodes * plan.request.ranks;
    context.program = shell_word(invocation.text("app").value_or(context.program));
    context.nic_policy = invocation.environment.get(nic_policy_variable).value_or(target.site.nic_policy);
    if (plan.request.gpus_per_rank == 0) context.srun.gpus_per_node.reset();
    if (const std::optional<int> sharers = plan.request.ranks_per_gpu; sharers && context.srun.gpus_per_node) {
        context.srun.gpus_per_node = (plan.request.ranks + *sharers - 1) / *sharers;
    }
    if (wanted == "sbatch") return batch_script(target.hardware, target.resources, plan, context, target.site);
    if (target.is_for_any_job) cancel_all_options(context.srun, count_of(target.hardware.gpus));
    const Launch launch = make_launch(target.hardware, target.resources, plan, context);
    return {{launch.line()}, launch};
}

int run_plan(const Invocation& invocation) {
    if (read_task({invocation.environment}).rank != 0) return 0;
    std::optional<PlanTarget> target = find_plan_target(invocation);
    if (!target) return plan_in_a_step(invocation);
    target->context.nodes = invocation.count("nodes", most_planned_nodes).value_or(target->context.nodes);
    const auto [lines, launch] = plan_lines(invocation, *target, planned(invocation, *target));
    if (invocation.has("format")) {
        Snapshot snapshot = planned_step(target->hardware, target->resources, launch.plan, target->site);
        snapshot.step.planned_launch = join(lines, "\n");
        return present_own(snapshot, invocation);
    }
    Output out = output_to(STDOUT_FILENO, invocation.environment);
    for (const std::string& line : lines) out.line(line);
    out.flush();
    return 0;
}

}  // namespace

Command plan_command() {
    std::vector<Option> options{{"ranks-per-node", "N", "Ranks on each node (default: as many as the GPUs take)"}};
    append(options, request_flags());
    append(options, {{"ranks-per-gpu", "N", "Ranks on each GPU"},
                     {"nodes", "N", "Nodes (default: those of this job or snapshot, else 1)"},
                     {"as", "FORM", "What to print", {"srun", "sbatch", "mpirun", "flux"}},
                     {"app", "PROGRAM", "The program to put in the line (default ./app)"},
                     {"site", "NAME", "Plan for this site's node and rules"},
                     {"format", "FORMAT", "Show each rank's place as well", report_options(false).front().choices}});
    return {
        .name = "plan",
        .summary = "Print the best binding for this job, a snapshot, an hwloc XML file or a site",
        .options = options,
        .arguments = "[FILE]",
        .examples = {"stepcheck plan --site lumi --ranks-per-node 8 --threads 7",
                     "stepcheck plan --site frontier --ranks-per-gpu 2 --nodes 4 --as sbatch",
                     "stepcheck plan --site lumi --device local-rank", "stepcheck plan --site tuolumne --format table"},
        .run = run_plan};
}

}  // namespace stepcheck
