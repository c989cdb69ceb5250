// The reader of job scripts survives any text. For a longer run, give --gtest_repeat and --gtest_shuffle.

#include <random>

#include "base/lists.h"
#include "lint/patch.h"
#include "os/files.h"
#include "site/site.h"
#include "support/assertions.h"
#include "support/files.h"

namespace stepcheck::test {
namespace {

const std::vector<std::string> script_pieces{"$",
                                             "${",
                                             "}",
                                             "$(",
                                             "$((",
                                             "))",
                                             ")",
                                             "(",
                                             "\"",
                                             "'",
                                             "`",
                                             "\\",
                                             "\n",
                                             " ",
                                             ";",
                                             "&&",
                                             "|",
                                             "&",
                                             "[",
                                             "]",
                                             "=",
                                             ",",
                                             ":",
                                             "*",
                                             "-",
                                             "#",
                                             "0",
                                             "-1",
                                             "99999999999",
                                             "srun ",
                                             "$SLURM_LOCALID",
                                             "${x[",
                                             "${x:-",
                                             "${#",
                                             "x=$x$x\n",
                                             "f() { ",
                                             "; }\nf\n",
                                             "if [ -e x ]; then ",
                                             "\nfi\n",
                                             "for i in 1 2; do ",
                                             "\ndone\n",
                                             "case $x in *) ",
                                             "<<EOF\n",
                                             "\nEOF\n",
                                             "cat >w ",
                                             "bash -c ",
                                             "eval ",
                                             "env -u ",
                                             "numactl -C ",
                                             "singularity exec ",
                                             "\n#SBATCH ",
                                             " -n3",
                                             " -N4000000",
                                             " -c56",
                                             " --gpu-bind=single:",
                                             " --cpu-bind=map_cpu:",
                                             " --ntasks-per-gpu=2",
                                             " -mcyclic:"};

TEST(Lint, SurvivesMangledScripts) {
    std::mt19937 random(::testing::UnitTest::GetInstance()->random_seed());
    const std::vector<Site> sites{choose_site({}, "lumi"), choose_site({}, "frontier")};
    int predicted = 0;
    for (const std::string& exercise : list_directory(source_path("slurm/exercises"))) {
        const std::string whole = read_file(source_path("slurm/exercises/" + exercise + "/solution.sh")).value();
        for (int round = 0; round < 4; ++round) {
            std::string text = replace_all(whole, "#SBATCH ", round % 2 == 0 ? "#SBATCH -p standard-g " : "#SBATCH ");
            for (unsigned count = random() % (4 * round + 2); count > 0; --count)
                text.replace(random() % text.size(), random() % 3, script_pieces[random() % script_pieces.size()]);
            const LintOptions options{sites[round % 2], std::nullopt, {}, [&](const std::string& /*path*/) {
                                          return round == 3 ? std::optional(text) : std::nullopt;
                                      }};
            refusal([&] {
                predicted += count_of(indices_where(lint_script(text, options).steps,
                                                    [](const ScriptStep& step) { return step.snapshot.has_value(); }));
                patch_for("job.sh", text, options);
            });
        }
    }
    EXPECT_GT(predicted, 0);
}

}  // namespace
}  // namespace stepcheck::test
