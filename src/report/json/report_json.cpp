#include "base/format.h"
#include "base/lists.h"
#include "derive/locality.h"
#include "derive/observations.h"
#include "model/activity.h"
#include "model/uuids.h"
#include "report/json/parts.h"
#include "report/text/mpi_view.h"

namespace stepcheck {
namespace {

constexpr int report_format = 1;

Json gpu_json(const Hardware& hardware, int index, const SeenGpu& seen) {
    Json json{{"hip", index}, {"gcd", seen.gcd < 0 ? Json() : Json(seen.gcd)}, {"pci", to_string(seen.pci)}};
    if (seen.gcd < 0) return json;
    const Gpu& gpu = hardware.gpus[seen.gcd];
    const Nic* const nic = nearest_nic(hardware, gpu);
    json.update(Json{{"partition", gpu.partition},
                     {"model", gpu.model},
                     {"gfx", gpu.gfx},
                     {"package", gpu.package},
                     {"numa", numa_domains_of(hardware, gpu.nearest_cpus)},
                     {"nearest_cores", number_ranges(cores_of(hardware, gpu.nearest_cpus))},
                     {"nic", nic != nullptr ? Json(nic->name) : Json()}});
    return json;
}

Json threads_json(const Rank& rank) {
    if (!rank.team) return {};
    Json threads = Json::array();
    const Json unpinned{{"place", nullptr}, {"cpus", to_string(rank.cpus)}};
    for (int i = 0; i < rank.team->size; ++i) {
        Json& thread = threads.emplace_back(unpinned);
        if (rank.team->pinned.empty()) continue;
        if (rank.team->pinned[i].place >= 0) thread["place"] = rank.team->pinned[i].place;
        thread["cpus"] = to_string(rank.team->pinned[i].cpus);
    }
    return threads;
}

Json trace_json(const Trace& trace) {
    Json stages = Json::array({{{"filter", "cgroup"}, {"gcds", trace.openable}}});
    for (const Filter& filter : trace.filters) {
        const auto dropped = mapped(filter.dropped, [&](const DroppedEntry& entry) {
            return Json{{"entry", entry.entry}, {"reason", describe(entry, filter)}};
        });
        stages.push_back({{"filter", filter.variable}, {"gcds", filter.kept}, {"dropped", dropped}});
    }
    return stages;
}

/// The members of a rank that all hosts of a kind share, without the braces.
std::string placement_members(const NodeClass& node, int i, bool with_trace) {
    const Hardware& hardware = node.hardware;
    const Rank& rank = node.ranks[i];
    Json json{{"local_id", rank.local_id},
              {"cpus", to_string(rank.cpus)},
              {"cores", number_ranges(cores_of(hardware, rank.cpus))},
              {"l3", l3_groups_of(hardware, rank.cpus)},
              {"numa", numa_domains_of(hardware, rank.cpus)},
              {"threads", threads_json(rank)},
              {"gpus", Json::array()}};
    for (const SeenGpu& gpu : or_empty(node.gpus[i])) {
        json["gpus"].push_back(gpu_json(hardware, count_of(json["gpus"]), gpu));
    }
    if (!node.gpus[i]) json["gpus_unknown"] = node.gpus[i].error().reason;
    json["uses"] = node.used_by(i);
    if (const std::optional<Sighting>& sighting = rank.sighting) {
        json["command"] = sighting->command;
        json["libraries"] = sighting->libraries ? Json(*sighting->libraries) : Json();
        json["gpu_use"] = sighting->gpus ? shown(*sighting->gpus) : Json();
    }
    json["variables"] = shown(rank.variables);
    if (with_trace) json["trace"] = trace_json(node.traces[i]);
    const std::string text = json_text(json);
    return text.substr(1, text.size() - 2);
}

Json node_json(const NodeClass& node) {
    Json json{{"hosts", node.host_names()},
              {"hardware", node.layout.hardware},
              {"software", node.layout.software},
              {"allocation", shown(node.layout.allocation)},
              {"job_gcds", node.resources.gcds},
              {"hidden_gcds", indices_where(numbers_below(count_of(node.hardware.gpus)),
                                            [&](int gcd) { return node.is_hidden(gcd); })}};
    for (const Host* host : node.hosts) {
        if (!host->gpu_used_mib.empty()) json["gpu_used_mib"].push_back(host->gpu_used_mib);
    }
    if (json.contains("gpu_used_mib") && json["gpu_used_mib"].size() != node.hosts.size()) json.erase("gpu_used_mib");
    return json;
}

template <class List, class Encoder>
void write_list(Output& out, const char* name, const List& list, Encoder encoder) {
    out.raw(strfmt(",\n \"{}\":[", name));
    const char* separator = "\n  ";
    for (const auto& element : list) out.raw(std::exchange(separator, ",\n  ") + json_text(encoder(element)));
    out.raw("]");
}

void write_watch_members(Output& out, const Report& report) {
    Json watch = shown(*report.run.step.watch);
    watch["silent_hosts"] = report.run.step.watch->silent_hosts;
    watch["observations"] = observations_of(report.run);
    out.raw(",\n \"watch\":" + json_text(watch));
    write_list(out, "activity", report.run.snapshot.hosts, [](const Host& host) {
        const Activity& activity = *host.activity;
        return Json{{"host", host.name},
                    {"seconds", activity.seconds},
                    {"age", activity.age},
                    {"has_ended", activity.has_ended},
                    {"gpus", shown(activity.gpus)}};
    });
    out.raw(",\n \"other_steps\":[");
    for (const Report& other : report.other_steps) {
        if (&other != report.other_steps.data()) out.raw(",");
        write_json(out, other);
    }
    out.raw("]");
}

}  // namespace

void write_ranks_json(Output& out, const Report& report) {
    // Kinds with many hosts are few, and each of their ranks is worked out once.
    std::map<std::pair<const NodeClass*, int>, std::string> shared;
    const char* separator = "\n  ";
    for (const RankRef& ref : ranks_in_order(report.run)) {
        const auto entry = shared.try_emplace({ref.node, ref.position}).first;
        if (entry->second.empty()) entry->second = placement_members(*ref.node, ref.position, report.shows_trace);
        const Host& host = *ref.host;
        const int task = host.launcher_ranks.empty() ? ref.number() : host.launcher_ranks[ref.position];
        out.raw(strfmt(R"({}{{"rank":{},"launcher_rank":{},"host":{},)", std::exchange(separator, ",\n  "),
                       ref.number(), task, json_text(host.name)));
        if (host.activity) out.raw(strfmt(R"("figures":{},)", json_text(shown(host.activity->ranks[ref.position]))));
        out.raw(contains(entry->second, "GPU-<") ? restore_uuids(entry->second, ref.node->hardware, host)
                                                 : entry->second);
        out.raw("}");
        if (ref.node->hosts.size() == 1) shared.erase(entry);
    }
}

void write_json(Output& out, const Report& report) {
    const Run& run = report.run;
    const Assessment& assessment = report.assessment;
    const auto write_member = [&](const char* name, const Json& value) {
        out.raw(strfmt(",\n \"{}\":{}", name, json_text(value)));
    };
    out.raw(strfmt("{{\"format\":{}", report_format));
    const char* const command = run.is_predicted()             ? "lint"
                                : run.is_observed()            ? "watch"
                                : run.snapshot.tests_transfers ? "mpi"
                                                               : "map";
    write_member("command", run.is_shell() ? "doctor" : run.is_plan() ? "plan" : command);
    write_member("site", run.site.name);
    write_member("step", shown(run.step));
    write_member("runtime", shown(first_known(run, [](const Rank& rank) { return rank.runtime; })));
    write_member("mpi", mpi_json(run));
    write_list(out, "findings", assessment.findings, finding_json);
    write_list(out, "not_checked", assessment.not_checked, [](const Skipped& skipped) {
        return Json{{"id", skipped.id}, {"reason", skipped.reason}};
    });
    write_member("passed", assessment.passed);
    write_member("ignored", assessment.ignored);
    write_list(out, "nodes", run.classes, node_json);
    write_list(out, "hardware", run.snapshot.hardware, [](const Hardware& one) { return shown(one); });
    std::vector<const NodeClass*> users(run.snapshot.software.size(), run.classes.data());
    for (const NodeClass& node : run.classes) users[node.layout.software] = &node;
    write_list(out, "software", users, [&](const NodeClass* node) { return software_json(run, *node); });
    if (run.is_observed()) write_watch_members(out, report);
    out.raw(",\n \"ranks\":[");
    write_ranks_json(out, report);
    out.raw("]}\n");
}

}  // namespace stepcheck
