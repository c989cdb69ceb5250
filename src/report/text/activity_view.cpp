#include "report/text/activity_view.h"

#include "base/cpu_set.h"
#include "base/format.h"
#include "base/host_list.h"
#include "base/lists.h"
#include "base/output.h"
#include "base/text.h"
#include "derive/activity.h"
#include "derive/locality.h"
#include "derive/observations.h"
#include "derive/run.h"
#include "derive/terms.h"
#include "model/activity.h"
#include "model/library_kinds.h"
#include "model/rank.h"
#include "model/site.h"
#include "model/snapshot.h"
#include "plan/plan.h"
#include "plan/replan.h"
#include "report/text/cells.h"

namespace stepcheck {
namespace {

std::string duration_words(int seconds) {
    if (seconds < 120) return strfmt("{} s", seconds);
    return seconds < 7200 ? strfmt("{} min", seconds / 60) : strfmt("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

Span figure_cell(const std::optional<int>& value, const char* unit = "") {
    return {value ? std::to_string(*value) + unit : ""};
}

Span memory_cell(const std::optional<int>& mib) {
    return mib >= 10 * 1024 ? figure_cell((*mib + 512) / 1024, " GiB") : figure_cell(mib, " MiB");
}

std::vector<std::string> commands_of(const NodeClass& node) {
    return without_repeats(mapped(node.ranks, [](const Rank& rank) { return shorten(rank.sighting->command, 24); }));
}

std::vector<std::string> commands_of(const Run& run) {
    return without_repeats(flattened(mapped(run.classes, [](const NodeClass& node) { return commands_of(node); })));
}

Row rank_row(const NodeClass& node, int i, bool names_command, Footnotes& notes) {
    const Rank& rank = node.ranks[i];
    const auto usual = [&](auto figure) {
        return usual_figure(node,
                            [&](const Host& host) -> std::optional<int> { return host.activity->ranks[i].*figure; });
    };
    const CpuSet& busy = node.hosts.front()->activity->ranks[i].busy_cpus;
    const std::vector<int> own = node.used_by(i);
    const std::optional<int> workers = usual(&RankFigures::workers);
    return {{std::to_string(node.number_of(i))},
            {names_command ? shorten(rank.sighting->command, 16) : ""},
            {notes.cell(number_ranges(cores_of(node.hardware, busy.empty() ? rank.cpus : busy)), 11)},
            workers > 0 ? figure_cell(workers) : Span{},
            figure_cell(usual(&RankFigures::busy_threads)),
            figure_cell(usual(&RankFigures::cpu_percent)),
            figure_cell(usual(&RankFigures::wait_percent)),
            {notes.cell(ordered_ranges(node.gcds_of(i)), 7)},
            {notes.cell(number_ranges(own), 7)},
            figure_cell(usual_figure(node, [&](const Host& host) { return gpu_load_of(node, host, i); })),
            own.empty() ? Span{} : memory_cell(usual(&RankFigures::gpu_mib)),
            figure_cell(usual_figure(node, [&](const Host& host) { return watts_of(node.hardware, host, own); }), " W"),
            distance_cell(node, i)};
}

void write_gpu_use(Output& out, const NodeClass& node) {
    std::vector<Row> rows;
    for (const int gcd : node.resources.gcds) {
        const auto usual = [&](std::optional<int> GpuFigures::*figure) {
            return usual_figure(node, [&](const Host& host) {
                const GpuFigures* const gpu = figures_of_gpu(host, gcd);
                return gpu != nullptr ? gpu->*figure : std::nullopt;
            });
        };
        const std::vector<int> users = ranks_where(node, [&](int i) { return has(node.used_by(i), gcd); });
        const char* const otherwise = node.gap_in_gpus()                                ? "unknown"
                                      : has(node.layout.allocation.gcds_of_others, gcd) ? "other work"
                                                                                        : "none";
        rows.push_back(
            {{std::to_string(gcd)},
             {to_string(node.hardware.gpus[gcd].pci)},
             users.empty() ? Span{otherwise, Style::dim} : Span{shorten(number_ranges(node.numbers_of(users)), 24)},
             figure_cell(usual(&GpuFigures::load_percent)),
             memory_cell(usual(&GpuFigures::used_mib)),
             memory_cell(usual(&GpuFigures::total_mib)),
             figure_cell(usual(&GpuFigures::watts), " W")});
    }
    if (rows.empty()) return;
    out.line();
    out.table({">" + terms_of(node.hardware).device, "BUS ID", "RANKS", ">GPU %", ">MEMORY", ">OF", ">POWER"}, rows);
}

}  // namespace

std::string watch_summary(const Run& run) {
    const Watch& watch = *run.step.watch;
    const std::size_t dot = run.step.id.find('.');
    std::string title = watch.job.empty() ? "" : "Job " + watch.job;
    if (!title.empty() && dot != std::string::npos) title += ", step " + run.step.id.substr(dot + 1);
    if (run.step.launcher != Launcher::srun && run.step.launcher != Launcher::none)
        title += (title.empty() ? "" : ", ") + to_string(run.step.launcher);
    const std::vector<std::string> commands = commands_of(run);
    const int age = std::ranges::max(mapped(run.classes, age_of));
    return strfmt("{}{} of {} on {}, {} {}", title.empty() ? "" : title + ": ",
                  counted(run.snapshot.rank_count(), "rank"),
                  commands.size() > 2 ? counted(count_of(commands), "program") : join(commands, " and "),
                  run.snapshot.hosts.size() == 1 ? run.snapshot.hosts.front().name
                                                 : counted(count_of(run.snapshot.hosts), "node"),
                  has_ended(run) ? "last seen after" : "running for", duration_words(age));
}

void write_activity(Output& out, const Run& run, const NodeClass& node, const NodeClass* usual) {
    const std::vector<Placement> places = placements_of(node);
    const auto is_as_usual = [&](int i) {
        return usual != nullptr && usual->ranks.size() == node.ranks.size() &&
               usual->ranks[i].cpus == node.ranks[i].cpus && usual->used_by(i) == node.used_by(i) &&
               usual->ranks[i].sighting->command == node.ranks[i].sighting->command;
    };
    const std::vector<int> shown = ranks_where(node, [&](int i) { return !is_as_usual(i); });
    Footnotes notes;
    if (!shown.empty()) {
        const bool names_command = commands_of(run).size() > 1;
        out.table({">RANK", "COMMAND", "CORES", ">WORKERS", ">BUSY THREADS", ">CPU %", ">WAIT %", ">SEES", ">USES",
                   ">GPU %", ">MEMORY", ">POWER", "GPU IS"},
                  mapped(shown, [&](int i) { return rank_row(node, i, names_command, notes); }));
    }
    notes.write(out);
    if (shown.size() < node.ranks.size())
        out.line(strfmt("its {}ranks are placed as on the first kind of node", shown.empty() ? "" : "other "),
                 Style::dim);
    const auto used = sorted_set(mapped(places, [](const Placement& rank) { return rank.gcds; }));
    const bool ranks_name_each = used == mapped(node.resources.gcds, [](int gcd) { return std::vector{gcd}; }) &&
                                 used.size() == node.ranks.size();
    if (usual == nullptr && (!ranks_name_each || has_ended(run))) write_gpu_use(out, node);
}

void write_observations(Output& out, const Run& run) {
    std::vector<Row> rows;
    for (const Role role : shown_roles) {
        auto paths = without_repeats(
            flattened(mapped(run.classes, [&](const NodeClass& node) { return loaded_libraries(node, role); })));
        paths.resize(std::min<std::size_t>(paths.size(), 3));
        for (const std::string& path : paths) rows.push_back({{to_string(role)}, {path}});
    }
    if (!rows.empty()) {
        out.line();
        out.table({"LOADED", "FILE"}, rows);
    }
    std::vector<std::string> lines = observations_of(run);
    if (const std::vector<std::string>& silent = run.step.watch->silent_hosts; !silent.empty())
        lines.insert(lines.begin(), strfmt("nothing of {}, which gave no answer", brief_host_list(silent)));
    if (!lines.empty()) out.line();
    for (const std::string& line : lines) out.paragraph({{"seen: ", Style::bold}}, line, 2);
}

}  // namespace stepcheck
