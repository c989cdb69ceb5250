#include "site/site.h"

#include "base/text.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/jobs.h"

namespace stepcheck::test {
namespace {

std::string site_for(const Environment& variables) { return choose_site(Environment(variables), std::nullopt).name; }

std::string profile_refusal(const std::string& text) {
    const ScratchDirectory scratch;
    const std::string path = scratch.write("mine.toml", text);
    return replace_all(refusal([&] { choose_site(Environment(), path); }), scratch.path(), "");
}

TEST(Sites, AreToldFromTheEnvironment) {
    EXPECT_EQ(site_for({}), "generic");
    EXPECT_EQ(site_for({{"SLURM_CLUSTER_NAME", "other"}}), "generic");
    EXPECT_EQ(site_for({{"SLURM_CLUSTER_NAME", "LUMI"}}), "lumi");
    EXPECT_EQ(site_for({{"LOADEDMODULES", "init-lumi/0.2:CrayEnv"}}), "lumi");
    EXPECT_EQ(site_for({{"LOADEDMODULES", "my-init-lumi/0.2"}}), "generic");
    EXPECT_EQ(site_for({{"LMOD_SYSTEM_NAME", "frontier"}}), "frontier");
    EXPECT_EQ(site_for({{"LMOD_SYSTEM_NAME", "frontier"}, {"STEPCHECK_SITE", "setonix"}}), "setonix");
    EXPECT_THAT(refusal([] { site_for({{"STEPCHECK_SITE", "lumo"}}); }), HasSubstr("there are adastra, "));
}

TEST(Sites, CanBeAddedAndReplacedWithoutRebuilding) {
    const ScratchDirectory scratch;
    scratch.write("sites/ours.toml", "mute = [\"cores-shared\"]\n[detect]\nSLURM_CLUSTER_NAME = [\"ours\"]\n");
    scratch.write("sites/lumi.toml", "helpdesk = \"room 12\"\n");
    const Environment environment({{"STEPCHECK_DATA_PATH", scratch.path()}, {"SLURM_CLUSTER_NAME", "ours"}});
    EXPECT_EQ(choose_site(environment, "lumi").helpdesk, "room 12");
    Snapshot step = step_on(site_node("lumi"), {{"1"}, {"1"}});
    step.site = choose_site(environment, std::nullopt);
    EXPECT_THAT(judged(step).ignored, ElementsAre("cores-shared"));
}

TEST(Sites, AreReadAlikeAsWindowsSavesThem) {
    const ScratchDirectory scratch;
    const Site clean =
        choose_site(Environment(), scratch.write("a/s.toml", "board = \"ex235a\"\nreserved_cores = \"0,8\"\n"));
    const Site saved = choose_site(
        Environment(), scratch.write("b/s.toml", "\xef\xbb\xbf\tboard=\"ex235a\"\r\n\r\n  reserved_cores = \"0, 8\""));
    EXPECT_TRUE(clean == saved);
    EXPECT_EQ(saved.reserved_cores, cpus("0,8"));
}

TEST(Sites, AreRefusedWithFileAndLine) {
    EXPECT_EQ(profile_refusal("\nreserved_core = \"0\"\n"),
              "/mine.toml:2: unknown key 'reserved_core'; did you mean 'reserved_cores'?");
    EXPECT_EQ(profile_refusal("form = \"mask\"\n"), "/mine.toml:1: 'form' must be one of: exec, masks, closest");
    EXPECT_EQ(profile_refusal("trust_closest = \"yes\"\n"), "/mine.toml:1: 'trust_closest' must be true or false");
    EXPECT_THAT(profile_refusal("\n\nreserved_cores = \"0;8\"\n"), HasSubstr("/mine.toml:3: '0;8' is not a CPU"));
    EXPECT_THAT(profile_refusal("mute = [\"gpu-idel\"]\n"), HasSubstr("did you mean 'gpu-idle'"));
    EXPECT_THAT(profile_refusal("title = \"cut"), HasSubstr("/mine.toml:1: "));
    EXPECT_THAT(profile_refusal("a = " + std::string(100'000, '[')), HasSubstr("/mine.toml:1: "));
    EXPECT_THAT(profile_refusal(replace_all(std::string(100'000, 'a'), "a", "a.") + "a = 1"),
                HasSubstr("/mine.toml:1: "));
}

}  // namespace
}  // namespace stepcheck::test
