#include "support/jobs.h"

#include <stdexcept>

#include "base/format.h"
#include "derive/locality.h"
#include "report/report.h"
#include "site/site.h"
#include "snapshot/fold.h"

namespace stepcheck::test {
namespace {

void refresh_devices(const Hardware& hardware, Rank& rank) {
    rank.devices = mapped(trace_visibility(hardware, rank).result(), [&](int gcd) {
        return RuntimeDevice{hardware.gpus[gcd].pci, ""};
    });
}

}  // namespace

CpuSet cpus(const std::string& list) { return CpuSet::parse(list).value(); }

Hardware site_node(const std::string& site) { return choose_site(Environment(), site).node.value_or(Hardware{}); }

Software bare_software() {
    return {.variables = Environment{},
            .kernel = Kernel{},
            .rocm = Rocm{},
            .modules = std::vector<Module>{},
            .bad_locales = std::vector<BadLocale>{},
            .frameworks = Frameworks{},
            .mpi = MpiSetup{}};
}

Snapshot step_on(const Hardware& hardware, const std::vector<RankSpec>& ranks) {
    Layout layout;
    layout.allocation.cpuset = all_cpus(hardware);
    layout.allocation.job_cpu_count = layout.allocation.cpuset.size();
    if (!hardware.gpus.empty()) layout.allocation.gpu_count = count_of(hardware.gpus);
    layout.expected_ranks = count_of(ranks);
    for (const RankSpec& spec : ranks) {
        Rank& rank = layout.ranks.emplace_back();
        rank.local_id = count_of(layout.ranks) - 1;
        rank.cpus = cpus(spec.cpus);
        rank.team = Team{rank.cpus.size(), {}};
        rank.runtime = GpuRuntime{Api::hip, {6, 3, 42134}, "/opt/rocm-6.3.3/lib/libamdhip64.so.6.3.60303"};
        rank.mpi.world_size = count_of(ranks);
        if (!spec.gcds.empty()) rank.variables["ROCR_VISIBLE_DEVICES"] = join_numbers(spec.gcds);
        refresh_devices(hardware, rank);
    }
    Snapshot snapshot;
    snapshot.step.launcher = Launcher::srun;
    snapshot.step.id = "4711.0";
    snapshot.hardware = {hardware};
    snapshot.software = {bare_software()};
    snapshot.layouts = {layout};
    snapshot.hosts.emplace_back();
    return as_node_of(snapshot, 0, 1);
}

Snapshot healthy_step() {
    static const Snapshot step = step_on(site_node("lumi"), {{"1-7", {4}},
                                                             {"9-15", {5}},
                                                             {"17-23", {2}},
                                                             {"25-31", {3}},
                                                             {"33-39", {6}},
                                                             {"41-47", {7}},
                                                             {"49-55", {0}},
                                                             {"57-63", {1}}});
    return step;
}

void set_variable(Snapshot& snapshot, int rank, const std::string& name, const std::string& value) {
    Rank& changed = snapshot.layouts[0].ranks[rank];
    changed.variables[name] = value;
    refresh_devices(snapshot.hardware[0], changed);
}

void set_threads(Snapshot& snapshot, int threads) {
    for (Rank& rank : snapshot.layouts[0].ranks) {
        rank.variables["OMP_NUM_THREADS"] = std::to_string(threads);
        rank.team = Team{threads, {}};
    }
}

void confine_to_own_gpus(Snapshot& snapshot) {
    for (Rank& rank : snapshot.layouts[0].ranks) {
        const std::vector<int> own = trace_visibility(snapshot.hardware[0], rank).result();
        rank.denied_gcds = numbers_below(count_of(snapshot.hardware[0].gpus));
        std::erase_if(rank.denied_gcds, [&](int gcd) { return has(own, gcd); });
        rank.variables["ROCR_VISIBLE_DEVICES"] = join_numbers(numbers_below(count_of(own)));
        refresh_devices(snapshot.hardware[0], rank);
    }
}

Snapshot as_node_of(Snapshot node, int index, int nodes) {
    const int each = count_of(node.layouts[0].ranks);
    node.step.nodes = nodes;
    node.step.size = nodes * each;
    node.step.host_list = strfmt("nid[{:06}-{:06}]", 0, nodes - 1);
    node.hosts[0].name = strfmt("nid{:06}", index);
    node.hosts[0].ranks = mapped(numbers_below(each), [&](int i) { return index * each + i; });
    for (Rank& rank : node.layouts[0].ranks) {
        if (rank.mpi.world_size) rank.mpi.world_size = node.step.size;
    }
    return node;
}

Snapshot job_of(const std::vector<Snapshot>& nodes) {
    Folder folder;
    for (int i = 0; i < count_of(nodes); ++i) folder.add(as_node_of(nodes[i], i, count_of(nodes)));
    return std::move(folder).finish();
}

Assessment judged(const Snapshot& snapshot) { return judge(derive_run(snapshot)); }

std::vector<std::string> alarms(const Snapshot& snapshot) {
    std::vector<std::string> ids;
    for (const Finding& found : judged(snapshot).findings) {
        if (found.severity != Severity::note) ids.push_back(found.id);
    }
    return sorted_set(ids);
}

void require_declared_needs(const Snapshot& snapshot, std::string_view id) {
    const auto forgetting = [&](auto section) {
        Snapshot partial = snapshot;
        for (Software& software : partial.software) software.*section = unknown("forgotten");
        if (has(judged(partial).passed, id)) throw std::runtime_error(strfmt("{} passes for want of a section", id));
    };
    std::apply([&](auto... sections) { (forgetting(sections), ...); },
               std::tuple(&Software::variables, &Software::kernel, &Software::rocm, &Software::modules,
                          &Software::bad_locales, &Software::frameworks, &Software::mpi, &Software::rocm_modules,
                          &Software::toolchain, &Software::module_files, &Software::scheduler));
}

Finding finding(const Snapshot& snapshot, const std::string& id) {
    if (snapshot.hosts.size() < 10 && judged(snapshot).find(id) != nullptr) require_declared_needs(snapshot, id);
    const Assessment assessment = judged(snapshot);
    if (const Finding* const found = assessment.find(id)) return *found;
    throw std::runtime_error(strfmt("no finding {} in\n{}", id, table_of(snapshot)));
}

std::string table_of(const Snapshot& snapshot, bool with_trace) {
    const Run run = derive_run(snapshot);
    Output out;
    write_table(out, {run, judge(run), with_trace});
    return out.text();
}

}  // namespace stepcheck::test
