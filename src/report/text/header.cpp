#include "report/text/header.h"

#include <map>

#include "base/format.h"
#include "base/host_list.h"
#include "report/text/activity_view.h"
#include "report/text/mpi_view.h"
#include "report/text/software_view.h"

namespace stepcheck {
namespace {

std::string threads_summary(const Run& run) {
    std::vector<int> sizes;
    for (const NodeClass& node : run.classes) {
        for (const Rank& rank : node.ranks) {
            if (rank.team && !has(sizes, rank.team->size)) sizes.push_back(rank.team->size);
        }
    }
    if (sizes.empty()) return "";
    const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
    const std::string count = *least == *most ? counted(*most, "thread") : strfmt("{} to {} threads", *least, *most);
    return ", " + count + (run.step.size == 1 ? "" : " each");
}

std::string step_summary(const Run& run) {
    const Step& step = run.step;
    const int hosts = count_of(run.snapshot.hosts);
    if (run.is_plan()) return strfmt("Plan: {} on each node{}", counted(step.size, "rank"), threads_summary(run));
    if (step.launcher == Launcher::none)
        return strfmt("No launcher: one process on {}{}", run.snapshot.hosts.front().name, threads_summary(run));
    const std::string title =
        step.id.empty() ? to_string(step.launcher) : (step.launcher == Launcher::srun ? "Step " : "Job ") + step.id;
    const int nodes = step.nodes > 0 || !step.whole_job ? step.nodes : hosts;
    return strfmt("{}: {}{}{}{}", title, counted(step.size, "rank"), nodes > 0 ? " on " + counted(nodes, "node") : "",
                  threads_summary(run), step.whole_job ? "" : "; this report is of one node");
}

std::string partition_mode(int partitions) {
    const std::map<int, std::string> modes{{2, "DPX"}, {3, "TPX"}, {6, "CPX"}, {8, "CPX"}};
    // Four is QPX on an MI300X and CPX on an MI308X.
    return modes.contains(partitions) ? strfmt("in {} mode", modes.at(partitions))
                                      : strfmt("in {} partitions", partitions);
}

}  // namespace

std::string gpu_summary(const Hardware& hardware) {
    if (hardware.gpus.empty()) return "no GPU";
    std::map<std::string, int> devices;
    int partitions = 1;
    for (const Gpu& gpu : hardware.gpus) {
        const std::string name(trim((gpu.model.empty() ? to_string(gpu.vendor) + " GPU" : gpu.model) + " " + gpu.gfx));
        devices[name] += gpu.partition == 0 ? 1 : 0;
        partitions = std::max(partitions, gpu.partition + 1);
    }
    const std::string summary =
        join(mapped(devices, [](const auto& kind) { return strfmt("{} x {}", kind.second, kind.first); }), " and ");
    if (partitions == 1) return summary;
    return strfmt("{} {} ({} devices)", summary, partition_mode(partitions), hardware.gpus.size());
}

std::vector<std::string> header_lines(const Run& run) {
    const std::string gpus = gpu_summary(run.classes.front().hardware);
    if (run.is_plan()) return {step_summary(run), gpus};
    if (run.is_predicted())
        return {strfmt("Predicted: {} on {}", counted(run.step.size, "rank"), counted(run.step.nodes, "node")), gpus};
    if (run.is_observed()) {
        const Host& host = run.snapshot.hosts.front();
        const std::optional<Image>& image = run.classes.front().image;
        const std::optional<int> status = run.step.watch->exit_status;
        const std::string ending = status ? strfmt(", and the command ended with status {}", *status) : "";
        std::vector<std::string> lines{watch_summary(run),
                                       strfmt("Watched for {:.0f} s{}; {}", host.activity->seconds, ending, gpus)};
        if (image) lines.push_back("Inside the image " + image->path);
        return lines;
    }
    std::vector<std::string> lines{step_summary(run), software_summary(run) + ", " + gpus, mpi_summary(run)};
    if (const std::optional<Image>& image = run.classes.front().image)
        lines.insert(lines.begin() + 1, "Inside the image " + image->path);
    return lines;
}

std::string class_title(const NodeClass& node) {
    return brief_host_list(node.host_names()) + (node.hosts.size() > 1 ? strfmt(", {} alike", node.hosts.size()) : "");
}

}  // namespace stepcheck
