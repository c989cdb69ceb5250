// Whether the launcher and the MPI library fit each other, and whether MPI keeps what the launcher arranged.

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "check/check.h"
#include "derive/mpi_identity.h"
#include "derive/resources.h"
#include "derive/terms.h"
#include "launch/relaunch.h"
#include "slurm/srun_line.h"
#include "slurm/variables.h"

namespace stepcheck {
namespace {

/// The library that the worker started, which is what the ranks' facts are of.
MpiIdentity started_mpi(const NodeClass& node) {
    const Fact<MpiLibrary>& library = mpi_witness(node).mpi.library;
    return library ? identify_mpi(library->description) : MpiIdentity{};
}

bool launcher_fits_mpi(const Run& run, const NodeClass& node) {
    const MpiIdentity mpi = started_mpi(node);
    if (run.step.launcher == Launcher::mpirun) return mpi.kind == MpiKind::open_mpi;
    if (run.step.launcher == Launcher::mpiexec) return mpi.kind != MpiKind::open_mpi;
    return run.step.launcher != Launcher::srun || node.mpi.pmi == mpi.usual_pmi();
}

/// The line of a failed MPI_Init that blames PMI, or "". Under a launcher that fits, PMI is named in many other
/// failures too, so there only Open MPI's word that it was built without counts.
std::string pmi_complaint(const Rank& rank, bool launcher_fits) {
    if (rank.mpi.world_size) return "";
    for (const WorkerFailure& failure : rank.failures) {
        if (failure.worker != WorkerKind::mpi || failure.timed_out) continue;
        for (const std::string& line : split(failure.output, '\n')) {
            const std::string lower = to_lower(line);
            const bool names_pmi = contains(lower, "pmi");
            if (contains(lower, "not built with slurm") || (names_pmi && !launcher_fits))
                return shorten(trim(line), 160);
        }
    }
    return "";
}

std::string srun_with(Pmi pmi, const Run& run, const NodeClass& node) {
    SrunOptions options{run.site.gpu_option, node.layout.allocation.gpu_count, account_options(run.step)};
    options.kept.push_back(strfmt("--mpi={}", pmi));
    if (const auto cpus = cpus_per_task(node.ranks.front().variables)) options.for_cpus = {strfmt("-c{}", *cpus)};
    return join(srun_words(options, std::max(run.step.nodes, 1), run.step.size), " ");
}

void add_launcher_remedy(Finding& finding, const Run& run, const NodeClass& node) {
    const MpiSetup& setup = node.mpi;
    const MpiIdentity mpi = started_mpi(node);
    const Pmi pmi = mpi.usual_pmi();
    const auto launch = [&](const std::string& line) { return Fix{{Verb::launch, line + " " + program_words(node)}}; };
    if (run.step.launcher == Launcher::srun && setup.pmi != pmi) {
        finding.evidence.push_back(
            strfmt("srun used --mpi={}, and {} usually needs {}; 'srun --mpi=list' shows what there is", setup.pmi,
                   mpi.title(), pmi));
        finding.actions = {{Verb::drop_option, "--mpi", "srun"}, {Verb::add_option, strfmt("--mpi={}", pmi), "srun"}};
        append(finding.actions, launch(srun_with(pmi, run, node)));
        return;
    }
    finding.evidence.push_back(run.step.launcher == Launcher::srun
                                   ? strfmt("this {} was not built for Slurm's {}", mpi.title(), pmi)
                                   : strfmt("this {} belongs to another MPI than {}", run.step.launcher, mpi.title()));
    if (mpi.kind == MpiKind::cray) {
        finding.actions = launch(strfmt("srun -n{}", run.step.size));
    } else if (!setup.launcher.empty()) {
        finding.actions = launch(strfmt("{} -n {}", shell_word(setup.launcher), run.step.size));
    }
}

Verdict launcher_mismatch(const Run& run, const NodeClass& node) {
    if (run.step.launcher == Launcher::torchrun || (node.image && !mpi_witness(node).mpi.library))
        return NotApplicable{};
    if (mpi_witness(node).mpi.library && !worker_has_jobs_mpi(node) && node.mpi.chosen_by == MpiSource::module) {
        return NotChecked{"this build has no worker for Cray MPICH"};
    }
    if (mpi_file_kind(node.mpi.library) == MpiFile::standard_abi) return mpi_of(node).error();
    const auto miscounts = [&](int i) {
        const Fact<int>& size = node.ranks[i].mpi.world_size;
        return size && run.step.size > 1 && *size != run.step.size;
    };
    Finding finding{.severity = Severity::error, .ranks = ranks_where(node, miscounts), .is_contagious = true};
    const bool fits = launcher_fits_mpi(run, node);
    const std::vector<int> aborted =
        ranks_where(node, [&](int i) { return !pmi_complaint(node.ranks[i], fits).empty(); });
    if (!finding.ranks.empty()) {
        const int size = *node.ranks[finding.ranks.front()].mpi.world_size;
        finding.summary = size == 1 ? strfmt("each of the {} tasks is rank 0 of an MPI job of its own", run.step.size)
                                    : strfmt("the launcher started {} ranks, but MPI counts {}", run.step.size, size);
    } else if (!aborted.empty()) {
        finding.summary = "MPI_Init aborts, because the launcher offers no PMI that the library can use";
        finding.evidence.push_back("| " + pmi_complaint(node.ranks[aborted.front()], fits));
        finding.ranks = numbers_below(count_of(node.ranks));
    } else if (run.step.size < 2) {
        return NotApplicable{};
    } else {
        const Fact<int>& size = mpi_witness(node).mpi.world_size;
        return size ? Verdict{Passed{}} : size.error();
    }
    add_launcher_remedy(finding, run, node);
    return finding;
}

Verdict ranks_reordered(const Run& run) {
    if (run.step.size < 2 || !first_known(run, [](const Rank& rank) { return rank.mpi.world_size; })) {
        return NotApplicable{};
    }
    Finding finding{.severity = Severity::note};
    for (const Host& host : run.snapshot.hosts) {
        for (std::size_t i = 0; i < host.launcher_ranks.size(); ++i) {
            if (host.ranks[i] == host.launcher_ranks[i]) continue;
            if (finding.ranks.empty()) {
                finding.evidence.push_back(
                    strfmt("task {} on {} is MPI's rank {}", host.launcher_ranks[i], host.name, host.ranks[i]));
            }
            finding.ranks.push_back(host.ranks[i]);
        }
    }
    if (finding.ranks.empty()) return Passed{};
    finding.summary =
        strfmt("MPI numbers {} otherwise than the launcher does", counted(count_of(finding.ranks), "rank"));
    finding.evidence.emplace_back("binding and wrapper scripts go by the launcher's numbers");
    if (const auto method = run.classes.front().variables.get("MPICH_RANK_REORDER_METHOD")) {
        finding.evidence.push_back("MPICH_RANK_REORDER_METHOD=" + shell_word(*method) + " asks for this");
        finding.actions = {{Verb::unset, "MPICH_RANK_REORDER_METHOD"}};
    }
    return finding;
}

Verdict mpi_changed_affinity(const Run& /*run*/, const NodeClass& node) {
    if (!mpi_witness(node).mpi.world_size) return NotApplicable{};
    const auto changed = [&](int i) { return node.ranks[i].mpi.cpus_after_init.has_value(); };
    // It is harmless where MPI only narrows a mask that nobody chose, and leaves room for the threads.
    const auto is_harmed = [&](int i) {
        const Rank& rank = node.ranks[i];
        return changed(i) && (!is_unbound(node, i) || requested_threads(rank) > rank.mpi.cpus_after_init->size());
    };
    const std::vector<int> harmed = ranks_where(node, is_harmed);
    const std::vector<int> ranks = harmed.empty() ? ranks_where(node, changed) : harmed;
    if (ranks.empty()) return Passed{};
    const Rank& example = node.ranks[ranks.front()];
    const auto setting = [](const auto& entry) { return Action{Verb::set, entry.first, entry.second}; };
    return Finding{
        .severity = harmed.empty() ? Severity::note : Severity::warning,
        .summary = strfmt("MPI_Init moves {} to other CPUs than the map shows", share_of_ranks(node, ranks)),
        .evidence = {strfmt("rank {} was launched on CPUs {}, and left MPI_Init on {}", node.number_of(ranks.front()),
                            example.cpus, example.mpi.cpus_after_init.value_or(CpuSet{}))},
        .actions = mapped(started_mpi(node).affinity_switch(), setting),
        .ranks = ranks};
}

}  // namespace

std::vector<Check> launcher_checks() {
    using enum Need;
    return {
        {"launcher-mismatch", launcher_mismatch, {binding, probing, launcher}},
        {.id = "ranks-reordered", .needs = {binding}, .of_run = ranks_reordered},
        {"mpi-changed-affinity", mpi_changed_affinity, {binding}},
    };
}

}  // namespace stepcheck
