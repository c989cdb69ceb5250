// Whether the job starts the processes that it means to, and gives them the right numbers.

#include "base/format.h"
#include "check/check.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "launch/relaunch.h"
#include "slurm/releases.h"
#include "slurm/srun_line.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// Whether a wrapper gives each rank of the job the GPU of its number, and that is not always its local one.
bool selects_by_global_rank(const Run& run, const std::string& variable) {
    bool matters = false;
    for (const NodeClass& node : run.classes) {
        const Host& host = *node.hosts.front();
        const std::vector<int>& numbers = host.launcher_ranks.empty() ? host.ranks : host.launcher_ranks;
        for (int i = 0; i < count_of(node.ranks); ++i) {
            const Rank& rank = node.ranks[i];
            if (node.hosts.size() > 1 || rank.variables.number(variable) != numbers[i] ||
                rank.selector == Selector::exec)
                return false;
            matters = matters || numbers[i] != rank.local_id;
        }
    }
    return matters;
}

Finding global_rank_finding(const Run& run, const NodeClass& node, const std::string& variable) {
    const bool is_srun = run.step.launcher == Launcher::srun;
    const int last = count_of(node.ranks) - 1;
    return {.summary = variable + " is the rank's number in the whole job, not its number on the node",
            .evidence = {strfmt("rank {0} has {1}={0}, but its local rank is {2}", node.number_of(last), variable,
                                node.ranks[last].local_id)},
            .actions = {{Verb::replace, is_srun ? "SLURM_PROCID" : "the rank",
                         is_srun ? "SLURM_LOCALID" : "the local rank"}},
            .ranks = numbers_below(count_of(node.ranks))};
}

Verdict local_rank_wrong(const Run& run, const NodeClass& node) {
    if (any(node.ranks, [](const Rank& rank) { return rank.local_rank_is_global; }))
        return global_rank_finding(run, node, "LOCAL_RANK");
    const std::string variable = variable_of_wrapper(run, node);
    const auto is_off = [&](const Rank& rank) { return rank.variables.number(variable) != rank.local_id; };
    if (!variable.empty() && any(node.ranks, is_off) && selects_by_global_rank(run, variable))
        return global_rank_finding(run, node, variable);

    const std::optional<int> first = node.ranks.front().local_rank;
    if (!first) return variable.empty() ? Verdict{NotApplicable{}} : Passed{};
    // With a GPU of its own, each rank is right to take device 0.
    const bool see_the_same = ranks_where(node, [&](int i) { return node.gcds_of(i) != node.gcds_of(0); }).empty();
    if (node.ranks.size() < 2 || node.gcds_of(0).size() < 2 || !see_the_same ||
        node.use.rule != DeviceRule::local_rank ||
        any(node.ranks, [&](const Rank& rank) { return rank.local_rank != first; })) {
        return Passed{};
    }
    Finding finding{.summary = strfmt("LOCAL_RANK is {} in all {} ranks of a node, so they take the same GPU", *first,
                                      node.ranks.size()),
                    .evidence = {"the job script has set it once for all tasks. Each task has to set its own"},
                    .ranks = numbers_below(count_of(node.ranks))};
    if (run.step.launcher == Launcher::srun)
        finding.actions = {{Verb::unwrap, "", "LOCAL_RANK"},
                           {Verb::wrap, R"(sh -c 'LOCAL_RANK=$SLURM_LOCALID exec "$@"' sh)"}};
    return finding;
}

Verdict device_out_of_range(const Run& run, const NodeClass& node) {
    const auto device_of = [&](int i) { return node.ranks[i].local_rank.value_or(node.ranks[i].local_id); };
    if (run.step.device ? run.step.device != DeviceRule::local_rank : !node.ranks.front().local_rank)
        return NotApplicable{};
    const std::vector<int> ranks =
        ranks_where(node, [&](int i) { return !node.gcds_of(i).empty() && device_of(i) >= count_of(node.gcds_of(i)); });
    if (ranks.empty()) return Passed{};
    const int example = ranks.back();
    const bool lacks_gpus = node.ranks.size() > node.resources.gcds.size();
    return Finding{
        .severity = Severity::note,
        .summary = strfmt("{} {} no device with the number of {} local rank", share_of_ranks(node, ranks),
                          agree(ranks.size(), "has", "have"), agree(ranks.size(), "its", "their")),
        .evidence =
            {strfmt("rank {} sees {}, so set_device({}) fails with \"invalid device ordinal\"", node.number_of(example),
                    counted(count_of(node.gcds_of(example)), "GPU"), device_of(example)),
             "that does no harm if the program takes the local rank modulo the number of devices",
             lacks_gpus
                 ? "otherwise start no more ranks than there are GPUs"
                 : "otherwise every rank has to see all GPUs: 'stepcheck plan --device local-rank' prints such a line"},
        .ranks = ranks};
}

/// `srun stepcheck --app torchrun` stands for `srun torchrun`.
bool stands_for(const NodeClass& node, std::initializer_list<std::string_view> launchers) {
    return node.app && has(launchers, base_name(node.app->path));
}

Verdict torchrun_repeated(const Run& run, const NodeClass& node) {
    const bool is_inside = run.step.launcher == Launcher::torchrun && run.step.enclosing_tasks > 0;
    if (!is_inside && !(run.step.launcher == Launcher::srun && stands_for(node, {"torchrun"}))) return NotApplicable{};
    const int tasks = is_inside ? run.step.enclosing_tasks : count_of(node.ranks);
    const int seen = count_of(node.gcds_of(0));
    if (!launches_collide(tasks, seen, node.layout.allocation)) return Passed{};
    Finding finding{
        .summary = strfmt("srun starts {} tasks on a node, and each starts a torchrun of its own", tasks),
        .evidence = {is_inside
                         ? strfmt("that makes {} workers for {}", tasks * count_of(node.ranks), counted(seen, "GPU"))
                         : strfmt("each of them sees the same {}", counted(seen, "GPU")),
                     "torchrun starts the workers of a whole node, so it needs one task with all of the node's cores"},
        .ranks = numbers_below(count_of(node.ranks))};
    for (const char* const name : {"-n", "--ntasks-per-node", "-c", "--cpu-bind"})
        finding.actions.push_back({Verb::drop_option, name, "srun"});
    for (const std::string& option :
         flattened<std::string>({{"-n$SLURM_NNODES", "--ntasks-per-node=1"}, cores_options(node.resources.cores)}))
        finding.actions.push_back({Verb::add_option, option, "srun"});
    return finding;
}

Verdict srun_missing(const Run& run, const NodeClass& node) {
    const Step& step = run.step;
    const bool is_torchrun =
        step.launcher == Launcher::torchrun || (step.launcher == Launcher::none && stands_for(node, {"torchrun"}));
    if (step.batch_tasks == 0 || (step.launcher != Launcher::none && !is_torchrun) ||
        stands_for(node, {"mpirun", "mpiexec"}))
        return NotApplicable{};
    if (is_torchrun ? step.batch_nodes == 1 || step.nodes > 1 : step.batch_tasks == 1) return Passed{};
    if (is_torchrun) {
        return Finding{.summary = strfmt("the job has {} nodes, but without srun torchrun runs only on the first",
                                         step.batch_nodes),
                       .evidence = {"torchrun also needs --nnodes and a rendezvous endpoint, in place of --standalone"},
                       .actions = {{Verb::wrap,
                                    strfmt("srun -n{} --ntasks-per-node=1 {}", step.batch_nodes,
                                           join(cores_options(node.resources.cores), " ")),
                                    "torchrun"}}};
    }
    // In Slurm 22.05 and 23.02, srun would not take the count from the job.
    const std::optional<int> cpus = cpus_per_task(node.ranks.front().variables);
    const std::string srun = cpus && !tres_cpus(step.variables) ? strfmt("srun -c{}", *cpus) : "srun";
    return Finding{
        .summary = strfmt("the job asked for {} tasks, but without srun the program runs once", step.batch_tasks),
        .evidence = {"sbatch runs the script in one process, on the job's first node",
                     "that is right only if the program starts the other processes itself"},
        .actions = {{Verb::wrap, srun}, {Verb::launch, srun + " " + program_words(node)}}};
}

}  // namespace

std::vector<Check> tasks_checks() {
    using enum Need;
    return {
        {"srun-missing", srun_missing, {binding, probing}},
        {"torchrun-repeated", torchrun_repeated, {binding, probing, seen_gpus}},
        {"local-rank-wrong", local_rank_wrong, {binding, probing, launcher}},
        {"device-out-of-range", device_out_of_range, {binding, probing, a_gpu, seen_gpus}, {"local-rank-wrong"}},
    };
}

}  // namespace stepcheck
