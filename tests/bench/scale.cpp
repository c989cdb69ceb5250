// A simulation of whole machines: made-up nodes go through the real tree, merge, checks and reports in one process.
// Rank 0's share runs in a process of its own, so that its time and memory are measured apart from the other ranks'.
// Given a directory, it only saves two such jobs there.

#include <fcntl.h>
#include <sys/resource.h>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "gather/answers.h"
#include "os/child.h"
#include "os/files.h"
#include "report/html/page.h"
#include "snapshot/snapshot_file.h"
#include "snapshot/wire.h"
#include "support/simulation.h"
#include "support/watched.h"
#include "watch/launches.h"

namespace stepcheck::test {
namespace {

constexpr int frontier_nodes = 9408;

struct Case {
    std::string name;
    void (*alter)(int index, Snapshot& node);
};

struct Format {
    std::string name;
    void (*write)(Output& out, const Report& report);
};

struct Measure {
    double seconds = 0;
    double megabytes = 0;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::map<int, std::string> messages_for_rank_0(const Simulation& simulation) {
    Child others = Child::fork([&](Channel& parent) {
        for (const auto& [sender, bytes] : simulation.run_other_ranks()) parent.send({std::to_string(sender), bytes});
    });
    std::map<int, std::string> messages;
    while (const auto message = others.channel().receive()) messages[std::stoi(message->at(0))] = message->at(1);
    return messages;
}

Measure measure_rank_0(const Simulation& simulation, const std::map<int, std::string>& messages, const Format& format) {
    Child rank_0 = Child::fork([&](Channel& parent) {
        const double start = cpu_seconds();
        const Snapshot snapshot = simulation.run_rank_0(messages);
        const Run run = derive_run(snapshot);
        Output out = output_to(::open("/dev/null", O_WRONLY), {});
        format.write(out, {run, judge(run)});
        out.flush();
        rusage usage{};
        ::getrusage(RUSAGE_SELF, &usage);
        parent.send({std::to_string(cpu_seconds() - start), std::to_string(usage.ru_maxrss)});
    });
    const Message answer = rank_0.channel().receive().value_or(Message{});
    return {std::stod(answer.at(0)), std::stod(answer.at(1)) * 1024 / 1e6};
}

std::size_t table_lines(const Simulation& simulation, const std::map<int, std::string>& messages) {
    Child counter = Child::fork([&](Channel& parent) {
        const Snapshot snapshot = simulation.run_rank_0(messages);
        const Run run = derive_run(snapshot);
        Output out;
        write_table(out, {run, judge(run)});
        parent.send({out.text()});
    });
    return split(trim(counter.channel().receive().value_or(Message{""}).front()), '\n').size();
}

void write_snapshot(Output& out, const Report& report) { out.raw(snapshot_text(report.run.snapshot)); }

/// What is gathered besides for the formats that print each thread.
void add_instants(int index, Snapshot& node) {
    Host& host = node.hosts[0];
    host.thread_cpus = mapped(node.layouts[0].ranks, [](const Rank& rank) { return rank.cpus.members(); });
    host.gpu_uuids = mapped(numbers_below(8),
                            [&](int gcd) { return strfmt("GPU-{:016x}", (index * 8 + gcd + 1) * 0x9e3779b97f4a7c15); });
}

void run_case(Output& out, const Case& run) {
    const Simulation small{frontier_nodes / 10, run.alter};
    const Simulation large{frontier_nodes, run.alter};
    const auto small_messages = messages_for_rank_0(small);
    const auto large_messages = messages_for_rank_0(large);
    std::size_t bytes = 0;
    for (const auto& [sender, message] : large_messages) bytes += message.size();
    out.line(strfmt("{}: {:.1f} bytes a rank reach rank 0, and the table has {} lines", run.name,
                    static_cast<double>(bytes) / (8 * frontier_nodes), table_lines(large, large_messages)));
    const std::vector<Format> formats{{"table", write_table},
                                      {"json", write_json},
                                      {"html", write_html},
                                      {"hello_jobstep", write_hello_jobstep},
                                      {"--save", write_snapshot}};
    for (const Format& format : formats) {
        constexpr int rounds = 5;
        std::vector<double> ratios;
        Measure whole;
        for (int round = 0; round < rounds; ++round) {
            whole = measure_rank_0(large, large_messages, format);
            ratios.push_back(whole.seconds / measure_rank_0(small, small_messages, format).seconds);
        }
        std::sort(ratios.begin(), ratios.end());
        out.line(strfmt("  {:<14}{:7.3f} s {:6.0f} MB {:6.1f} x the time of a tenth of the nodes", format.name,
                        whole.seconds, whole.megabytes, ratios[rounds / 2]));
        out.flush();
    }
}

/// The login node's part in `watch`. Each node answers several times, as in a long run.
void run_watched_case(Output& out) {
    Child login = Child::fork([&](Channel& parent) {
        AnswerReader reader;
        for (int answer = 0; answer < 3 * frontier_nodes; ++answer)
            reader.take(answer_of_node(answer % frontier_nodes, frontier_nodes));
        const double start = cpu_seconds();
        LaunchFolder folder;
        for (const auto& [task, answer] : reader.answers())
            folder.add(unpack_snapshot(answer.snapshots.at(0)), nullptr);
        const Snapshot job = std::move(folder).finish().at(0);
        const Run run = derive_run(job);
        Output table;
        write_table(table, {run, judge(run)});
        rusage usage{};
        ::getrusage(RUSAGE_SELF, &usage);
        parent.send({strfmt("watched: the table has {} lines, and takes {:.1f} s and {:.0f} MB",
                            split(trim(table.text()), '\n').size(), cpu_seconds() - start,
                            static_cast<double>(usage.ru_maxrss) * 1024 / 1e6)});
    });
    out.line(login.channel().receive().value_or(Message{}).at(0));
    out.flush();
}

}  // namespace
}  // namespace stepcheck::test

int main(int argc, char** argv) try {
    using namespace stepcheck;
    using namespace stepcheck::test;
    if (argc > 1) {
        const std::string directory = argv[1];
        replace_file(directory + "/healthy.json", snapshot_text(Simulation{frontier_nodes, add_instants}.run()));
        replace_file(directory + "/unlike.json", snapshot_text(Simulation{frontier_nodes, make_unique_node}.run()));
        return 0;
    }
    Output out = output_to(STDOUT_FILENO, Environment());
    out.line(strfmt("Simulated: {} nodes of 8 ranks. CPU time and peak memory of rank 0.", frontier_nodes));
    run_watched_case(out);
    for (const Case& run :
         {Case{"healthy", [](int, Snapshot&) {}}, Case{"healthy, with each thread's CPU", add_instants},
          Case{"20 odd nodes", make_odd_nodes}, Case{"every node differs", make_unique_node}}) {
        run_case(out, run);
    }
    return 0;
} catch (const std::exception& error) {
    stepcheck::write_all(STDERR_FILENO, error.what());
    return 1;
}
