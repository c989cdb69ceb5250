#include "report/text/mpi_view.h"

#include <array>

#include "base/format.h"
#include "derive/gpu_aware.h"
#include "derive/mpi_identity.h"
#include "derive/transfers.h"

namespace stepcheck {
namespace {

struct Question {
    const char* key;
    const char* title;
    Signal GpuSupport::*signal;
};

constexpr std::array<Question, 4> support_questions{{{"built", "built for this GPU", &GpuSupport::built},
                                                     {"linked", "transport linked", &GpuSupport::linked},
                                                     {"requested", "requested", &GpuSupport::requested},
                                                     {"confirmed", "confirmed by its query", &GpuSupport::confirmed}}};

std::string answer_word(const Signal& signal) { return !signal.answer ? "unknown" : *signal.answer ? "yes" : "no"; }

/// What our own MPI ran with and the job's would not. BLOCK is no change where it is the site's default.
std::vector<std::string> own_mpi_settings(const Run& run) {
    std::vector<std::string> settings;
    for (const NodeClass& node : run.classes) {
        for (const Rank& rank : node.ranks) {
            for (const auto& [name, value] : rank.mpi.overrides) settings.push_back(name + "=" + value);
        }
        const MpiSetup& setup = node.mpi;
        const MpiFacts& facts = mpi_witness(node).mpi;
        if (!setup.gtl && gtl_in_use(setup) != nullptr && cray_gpu_support_is_on(node.variables) && facts.world_size &&
            worker_has_jobs_mpi(node) && gpu_support(node).is_cray() && !facts.overrides.has(cray_gpu_switch)) {
            settings.push_back("LD_PRELOAD=" + gtl_in_use(setup)->path);
        }
    }
    return sorted_set(std::move(settings));
}

std::string library_path(const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    return setup.chosen_by == MpiSource::program || worker_has_jobs_mpi(node) ? setup.library : "";
}

/// A shell cannot answer all of the questions, so with `only_known` those that say nothing are left out.
void write_signals(Output& out, const GpuSupport& support, bool only_known) {
    const auto is_shown = [&](const Question& question) { return !only_known || (support.*question.signal).answer; };
    const auto questions = filtered(std::vector(support_questions.begin(), support_questions.end()), is_shown);
    if (questions.empty()) return;
    out.line();
    out.table({"GPU-AWARE MPI", "ANSWER", "EVIDENCE"}, mapped(questions, [&](const Question& question) {
                  const Signal& signal = support.*question.signal;
                  const Style style = !signal.answer ? Style::dim : *signal.answer ? Style::good : Style::plain;
                  return std::vector<Span>{{question.title}, {answer_word(signal), style}, {signal.evidence}};
              }));
}

void write_speeds(Output& out, const std::vector<LinkClass>& classes) {
    const auto row = [](const LinkClass& links) {
        const auto thousands = [&](int Transfer::*figure) {
            return Span{strfmt("{:.1f}", links.median(figure) / 1e3)};
        };
        return std::vector<Span>{{links.name},
                                 {std::to_string(links.pairs.size())},
                                 thousands(&Transfer::nanoseconds),
                                 thousands(&Transfer::staged_nanoseconds),
                                 thousands(&Transfer::megabytes_per_second),
                                 thousands(&Transfer::staged_megabytes_per_second)};
    };
    out.line();
    out.table({"LINK", ">PAIRS", ">DEVICE us", ">STAGED us", ">DEVICE GB/s", ">STAGED GB/s"}, mapped(classes, row));
    out.line(strfmt("medians one way: time of {} bytes, rate of {} MiB; staged is copied through host buffers",
                    latency_bytes, bandwidth_bytes >> 20),
             Style::dim);
}

Json links_json(const LinkClass& links) {
    const auto outliers = mapped(links.outliers(), [](const Transfer* pair) {
        return Json{{"ranks", {pair->from, pair->to}}, {"megabytes_per_second", pair->megabytes_per_second}};
    });
    return {{"link", links.name},
            {"pairs", links.pairs.size()},
            {"nanoseconds", links.median(&Transfer::nanoseconds)},
            {"megabytes_per_second", links.median(&Transfer::megabytes_per_second)},
            {"staged_nanoseconds", links.median(&Transfer::staged_nanoseconds)},
            {"staged_megabytes_per_second", links.median(&Transfer::staged_megabytes_per_second)},
            {"outliers", outliers}};
}

}  // namespace

std::string mpi_summary(const Run& run) {
    const GpuSupport support = gpu_support(run);
    if (!support.mpi) return "MPI not loaded: " + support.reason;
    return strfmt("{}, GPU-aware: {} ({})", support.mpi->title(), support.status, support.reason);
}

Json mpi_json(const Run& run) {
    const GpuSupport support = gpu_support(run);
    const MpiIdentity mpi = support.mpi.value_or(MpiIdentity{.name = ""});
    Json json{{"library", mpi.name},
              {"version", mpi.version},
              {"path", library_path(run.classes.front())},
              {"gpu_aware", to_string(support.status)},
              {"reason", support.reason}};
    for (const Question& question : support_questions) {
        const Signal& signal = support.*question.signal;
        json[question.key] = {{"answer", answer_word(signal)}, {"evidence", signal.evidence}};
    }
    json["own_settings"] = own_mpi_settings(run);
    if (run.snapshot.tests_transfers) json["transfers"] = mapped(link_classes(run), links_json);
    return json;
}

void write_mpi_section(Output& out, const Report& report) {
    const Run& run = report.run;
    if (run.snapshot.tests_transfers || run.is_shell()) {
        if (const GpuSupport support = gpu_support(run); support.mpi) write_signals(out, support, run.is_shell());
    }
    if (const std::vector<LinkClass> classes = link_classes(run); !classes.empty()) write_speeds(out, classes);
    std::vector<std::string> settings = own_mpi_settings(run);
    // The worker changes the policy in healthy jobs too, where that is of no interest.
    if (report.assessment.find("nic-policy-aborts") == nullptr) std::erase(settings, "MPICH_OFI_NIC_POLICY=BLOCK");
    if (!settings.empty()) {
        out.line();
        out.paragraph({},
                      strfmt("So that MPI_Init would not abort, stepcheck's own MPI ran with {}. Your job is judged "
                             "without that.",
                             join(settings, " and ")),
                      2);
    }
}

}  // namespace stepcheck
