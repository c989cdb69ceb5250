#include "derive/absentees.h"

#include <unordered_set>

#include "base/host_list.h"

namespace stepcheck {
namespace {

/// The launcher's names for nodes need not be their host names, so these count only if all other names are found.
std::vector<std::string> silent_hosts(const Run& run) {
    std::vector<std::string> listed = expand_host_list(run.step.host_list).value_or(std::vector<std::string>{});
    std::unordered_set<std::string> heard;
    for (const Host& host : run.snapshot.hosts) heard.insert(short_host_name(host.name));
    const std::size_t found =
        std::erase_if(listed, [&](const auto& host) { return heard.contains(short_host_name(host)); });
    return found == heard.size() ? listed : std::vector<std::string>{};
}

}  // namespace

Absentees find_absentees(const Run& run) {
    Absentees absent;
    for (const NodeClass& node : run.classes) {
        if (node.complete()) continue;
        absent.count += (node.layout.expected_ranks - count_of(node.ranks)) * count_of(node.hosts);
        append(absent.hosts, node.host_names());
        for (const Host* host : node.hosts) append(absent.ranks, host->silent_ranks);
    }
    if (!run.step.whole_job) return absent;

    std::vector<bool> heard(run.step.size);
    for (const Host& host : run.snapshot.hosts) {
        for (const int rank : host.ranks) {
            if (rank < run.step.size) heard[rank] = true;
        }
    }
    absent.ranks = indices_where(heard, [](bool answered) { return !answered; });
    absent.count = count_of(absent.ranks);
    if (absent.count > 0) append(absent.hosts, silent_hosts(run));
    return absent;
}

}  // namespace stepcheck
