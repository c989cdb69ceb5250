// A cause absorbs only what it causes, whatever else is wrong and whatever is ignored.

#include <functional>
#include <set>

#include "base/lists.h"
#include "support/assertions.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

struct Fault {
    std::string name;
    std::function<void(Snapshot&)> make;
};

std::vector<Rank>& ranks_of(Snapshot& step) { return step.layouts[0].ranks; }
Linkage& linkage_of(Snapshot& step) { return *step.software[0].app->linkage; }

void add_missing(Snapshot& step, const std::string& name, const std::string& needed_by) {
    Library& library = linkage_of(step).libraries.emplace_back();
    library.name = name;
    library.needed_by = needed_by;
}

void add_part(Snapshot& step, const std::string& name, const Version& release) {
    const std::string prefix = "/x/rocm-" + to_string(release);
    step.software[0].rocm->parts.push_back({name, prefix + "/lib/" + name, FoundBy::library_path, {release, prefix}});
}

void fail_worker(Rank& rank, WorkerKind worker, bool timed_out) {
    rank.failures.push_back({worker, timed_out ? "did not answer in time" : "was killed by signal 11", timed_out, ""});
    if (worker == WorkerKind::hip) rank.devices = unknown("the HIP worker failed");
}

void add_unfit_gtl(Snapshot& step) {
    MpiSetup& mpi = *step.software[0].mpi;
    mpi.chosen_by = MpiSource::program;
    mpi.hip_major = HipAbi{6};
    mpi.gtl = Gtl{"/x/libmpi_gtl_hsa.so.0", HipAbi{5}, true};
}

/// A healthy step with a program whose libraries are known.
Snapshot step_with_program() {
    Snapshot step = healthy_step();
    Software& software = step.software[0];
    software.app.emplace().path = "./app";
    software.app->linkage = Linkage{};
    add_part(step, "libamdhip64.so.6", {6, 3, 1});
    return step;
}

/// None of these has any part in bringing another about.
const std::vector<Fault>& faults() {
    static const std::vector<Fault> list{
        {"an empty variable", [](Snapshot& s) { set_variable(s, 0, "ROCR_VISIBLE_DEVICES", ""); }},
        {"two variables", [](Snapshot& s) { set_variable(s, 1, "HIP_VISIBLE_DEVICES", "5"); }},
        {"an index out of range", [](Snapshot& s) { set_variable(s, 2, "ROCR_VISIBLE_DEVICES", "99"); }},
        {"a wedged GPU", [](Snapshot& s) { fail_worker(ranks_of(s)[3], WorkerKind::hip, true); }},
        {"a crash of OpenMP",
         [](Snapshot& s) {
             for (Rank& rank : ranks_of(s)) fail_worker(rank, WorkerKind::openmp, false);
         }},
        {"a crash of rocm-smi", [](Snapshot& s) { fail_worker(ranks_of(s)[0], WorkerKind::smi, false); }},
        {"a dead ROCm on PATH",
         [](Snapshot& s) {
             s.software[0].rocm->stale_paths.push_back({"PATH", "/x/rocm-5.7/bin", "/x/rocm-5.7"});
         }},
        {"a dead ROCm with a library",
         [](Snapshot& s) {
             s.software[0].rocm->stale_paths.push_back({"LD_LIBRARY_PATH", "/x/rocm-5.6/lib", "/x/rocm-5.6"});
             add_missing(s, "librocblas.so.3", "app");
         }},
        {"a missing library", [](Snapshot& s) { add_missing(s, "libhdf5.so.310", "app"); }},
        {"an old libstdc++",
         [](Snapshot& s) {
             linkage_of(s).missing_versions.push_back({"GLIBCXX_3.4.30", "libstdc++.so.6", "app"});
         }},
        {"a stray ROCr",
         [](Snapshot& s) {
             add_part(s, "libhsa-runtime64.so.1", {5, 7, 1});
         }},
        {"a GTL for another ROCm", add_unfit_gtl},
        {"a bad override", [](Snapshot& s) { s.software[0].variables->set("HSA_OVERRIDE_GFX_VERSION", "9"); }},
        {"a card without a driver",
         [](Snapshot& s) {
             s.hardware[0].driverless_gpus.push_back({0, 0xee});
         }},
        {"the wrong PMI",
         [](Snapshot& s) {
             for (Rank& rank : ranks_of(s)) rank.mpi.world_size = 1;
         }},
        {"a shared core", [](Snapshot& s) { ranks_of(s)[7].cpus = ranks_of(s)[6].cpus; }},
    };
    return list;
}

Snapshot step_with(std::initializer_list<const Fault*> some) {
    Snapshot step = step_with_program();
    for (const Fault* fault : some) fault->make(step);
    return step;
}

std::set<std::string> errors_shown(const Assessment& assessment) {
    std::set<std::string> ids;
    for (const Finding& shown : assessment.findings) {
        if (shown.severity == Severity::error) ids.insert(shown.id);
    }
    return ids;
}

std::set<std::string> errors_anywhere(const Assessment& assessment) {
    std::set<std::string> ids = errors_shown(assessment);
    for (const Finding& shown : assessment.findings) {
        for (const Consequence& consequence : shown.consequences) {
            if (consequence.severity == Severity::error) ids.insert(consequence.id);
        }
    }
    return ids;
}

TEST(Judge, FindsEachOfTheFaultsAlone) {
    ASSERT_THAT(alarms(step_with({})), IsEmpty());
    for (const Fault& fault : faults()) EXPECT_THAT(alarms(step_with({&fault})), Not(IsEmpty())) << fault.name;
}

TEST(Judge, NoSecondFaultRemovesAnError) {
    for (const Fault& first : faults()) {
        const std::set<std::string> alone = errors_shown(judged(step_with({&first})));
        for (const Fault& second : faults()) {
            if (&first == &second) continue;
            EXPECT_THAT(errors_shown(judged(step_with({&first, &second}))), ::testing::IsSupersetOf(alone))
                << first.name << ", with " << second.name;
        }
    }
}

TEST(Judge, NoIgnoreOfAnotherIdRemovesAnError) {
    for (const Fault& first : faults()) {
        for (const Fault* second = &first; second != faults().data() + faults().size(); ++second) {
            const Snapshot step = second == &first ? step_with({&first}) : step_with({&first, second});
            const auto run = derive_run(step);
            const Assessment whole = judge(run);
            for (const Finding& ignored : whole.findings) {
                std::set<std::string> others = errors_anywhere(whole);
                others.erase(ignored.id);
                const Assessment rest = judge(run, {ignored.id});
                EXPECT_THAT(errors_anywhere(rest), ::testing::IsSupersetOf(others))
                    << first.name << " and " << second->name << ", without " << ignored.id;
                EXPECT_EQ(rest.exit_status(false), others.empty() ? 0 : 1);
            }
        }
    }
}

TEST(Judge, ShowsAConsequenceUnderItsCauseUnlessThatIsMuted) {
    Snapshot step = healthy_step();
    set_variable(step, 1, "HIP_VISIBLE_DEVICES", "5");
    EXPECT_THAT(alarms(step), ElementsAre("visible-devices-stacked"));
    EXPECT_THAT(table_of(step), HasSubstr("  leads to error[gpu-none-visible]: 1 of 8 ranks"));
    step.site.muted = {"visible-devices-stacked"};
    EXPECT_THAT(alarms(step), ElementsAre("gpu-none-visible"));
}

TEST(Judge, PassesSeverityAlongAChainToTheCauseThatIsShown) {
    Snapshot step = step_with_program();
    add_unfit_gtl(step);
    ASSERT_EQ(finding(step, "gtl-rocm-mismatch").severity, Severity::warning);
    add_part(step, "libamdhip64.so.5", {5, 7, 1});
    linkage_of(step).missing_versions.push_back({"ROCR_1.1", "libhsa-runtime64.so.1", "libamdhip64.so.6"});

    EXPECT_THAT(alarms(step), ElementsAre("gtl-rocm-mismatch"));
    const Finding root = finding(step, "gtl-rocm-mismatch");
    EXPECT_EQ(root.severity, Severity::error);
    EXPECT_THAT(mapped(root.consequences, [](const Consequence& one) { return one.id; }),
                ::testing::UnorderedElementsAre("rocm-mixed", "symbol-version-missing"));
}

TEST(Judge, KeepsThePartOfAFindingThatHasAnotherCause) {
    Snapshot step = step_with_program();
    add_unfit_gtl(step);
    add_missing(step, "libamdhip64.so.5", "libmpi_gtl_hsa.so.0");
    add_missing(step, "libhdf5.so.310", "app");
    EXPECT_EQ(finding(step, "library-missing").summary, "./app cannot load libhdf5.so.310");
    EXPECT_THAT(finding(step, "gtl-rocm-mismatch").consequences.at(0).summary, HasSubstr("libamdhip64.so.5"));
}

int longest_chain_from(std::string_view id, int depth) {
    const std::vector<int> found = indices_where(all_checks(), [&](const Check& check) { return check.id == id; });
    EXPECT_EQ(found.size(), 1U) << id;
    int longest = depth;
    if (found.empty() || depth > count_of(all_checks())) return longest;
    for (const std::string_view cause : all_checks()[found.front()].explained_by) {
        longest = std::max(longest, longest_chain_from(cause, depth + 1));
        if (longest > count_of(all_checks())) break;
    }
    return longest;
}

TEST(Judge, EveryCauseIsACheckAndNoChainIsARing) {
    for (const Check& check : all_checks())
        EXPECT_LE(longest_chain_from(check.id, 0), count_of(all_checks())) << check.id;
}

TEST(ProbeFailed, NamesSlurmsFenceOnlyWhereOtherRanksGotThroughMpiInit) {
    const auto fix_with = [](bool others_started) {
        Snapshot node = healthy_step();
        node.step.variables.set("SLURM_MPI_TYPE", "pmix");
        std::vector<Rank>& ranks = node.layouts[0].ranks;
        for (Rank& rank : ranks)
            rank.mpi.world_size = others_started && rank.local_id > 0 ? Fact<int>(16) : not_probed();
        ranks[0].failures = {{WorkerKind::mpi, "was killed by signal 11 (Segmentation fault)", false, ""}};
        return finding(job_of({node, node}), "probe-failed").fix;
    };
    EXPECT_EQ(fix_with(true), "export SLURM_PMIX_FENCE=ring");
    EXPECT_EQ(fix_with(false), "");
}

}  // namespace
}  // namespace stepcheck::test
