#include "probe/variables.h"

#include <filesystem>
#include <regex>

#include "os/files.h"
#include "slurm/variables.h"
#include "support/assertions.h"
#include "support/files.h"

namespace stepcheck::test {
namespace {

bool is_recorded(const std::string& name) {
    const Environment one{{name, "1"}};
    Step step;
    describe_slurm_step(step, one, "");
    return any(std::vector{node_variables(one), rank_variables(one), step.variables, slurm_inputs(one, false)},
               [](const Environment& kept) { return !kept.empty(); });
}

/// One that is not would look unset.
TEST(Variables, ThatAreJudgedAreRecorded) {
    const std::regex reading(R"re((?:variables\.(?:get|text|has|number|list|at)|by_variable)\("(\w+)")re");
    std::vector<std::string> names;
    for (const std::string layer : {"derive", "plan", "launch", "check", "report", "train"}) {
        for (const auto& file : std::filesystem::recursive_directory_iterator(source_path("src/" + layer))) {
            const std::string text = read_file(file.path()).value_or("");
            for (std::sregex_iterator match(text.begin(), text.end(), reading), end; match != end; ++match)
                names.push_back((*match)[1]);
        }
    }
    EXPECT_GT(sorted_set(names).size(), 20U);
    EXPECT_THAT(filtered(names, std::not_fn(is_recorded)), IsEmpty());
    EXPECT_FALSE(is_recorded("HF_TOKEN"));
}

}  // namespace
}  // namespace stepcheck::test
