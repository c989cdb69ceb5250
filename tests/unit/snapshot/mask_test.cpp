#include <rapidcheck.h>

#include "base/format.h"
#include "base/secrets.h"
#include "base/text.h"
#include "probe/process/owner.h"
#include "support/assertions.h"
#include "support/jobs.h"
#include "support/programs.h"

namespace stepcheck::test {
namespace {

Mask mask_of(const Environment& variables) { return Mask(owner_by_variables(Environment(variables))); }

std::string masked(const Mask& mask, std::string text) {
    mask.apply(text);
    return text;
}

TEST(Mask, ReplacesWholeNamesInEveryKindOfMember) {
    Snapshot snapshot;
    Software& software = snapshot.software.emplace_back(bare_software());
    software.variables->set("PATH", "/users/kim/bin:/users/kimberly/bin:/tmp/kim-cache:/skim");
    software.rocm->runtime = unknown("nothing near /users/kim/lib says");
    software.app.emplace().linkage = Linkage{};
    software.app->linkage->libraries.emplace_back().path = "/users/kim";

    Snapshot clean = snapshot;
    mask_of({{"USER", "kim"}, {"HOME", "/users/kim/"}}).apply(clean);
    EXPECT_EQ(clean.software[0].variables->at("PATH"), "/home/USER/bin:/users/kimberly/bin:/tmp/USER-cache:/skim");
    EXPECT_EQ(clean.software[0].rocm->runtime.error().reason, "nothing near /home/USER/lib says");
    EXPECT_EQ(clean.software[0].app->linkage->libraries[0].path, "/home/USER");

    software.variables->set("PATH", "/opt/rocm/bin");
    clean = snapshot;
    mask_of({{"USER", "rocm"}, {"HOME", "/"}}).apply(clean);
    EXPECT_EQ(clean, snapshot);
}

TEST(Mask, KnowsTheNameFromTheHomeAloneAndTheHomeBehindALink) {
    EXPECT_EQ(masked(mask_of({{"HOME", "/users/kim"}}), "/scratch/kim/lib"), "/scratch/USERDIR/lib");
    EXPECT_EQ(masked(mask_of({{"HOME", "/home/k.lee"}, {"USER", "kl47"}}), "-L/home/k.lee/lib"), "-L/home/USERDIR/lib");
    EXPECT_EQ(masked(Mask({{"kim"}, "/users/kim", "/pfs/p2/kim"}), "/pfs/p2/kim/lib"), "/pfs/p2/USER/lib");
    EXPECT_EQ(masked(Mask({{"kim"}, "/users/kim", "/pfs/k.lee"}), "/pfs/k.lee/lib"), "/home/USER/lib");
}

TEST(Mask, TakesAShortOrNumericNameOnlyForADirectory) {
    EXPECT_EQ(masked(mask_of({{"USER", "12"}}), "/scratch/12/libmpi.so.12:/x/12:/12.1"),
              "/scratch/USER/libmpi.so.12:/x/USER:/12.1");
}

TEST(Secrets, AreHiddenInEachPlaceWherePeoplePutThem) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"https://kim:pw@proxy.example/a", "https://***@proxy.example/a"},
        {"http://kim:p@ss/w@proxy:80", "http://***@proxy:80"},
        {"http://kim:p/w@proxy:80", "http://***@proxy:80"},
        {"git+https://abc123@host/r.git@main", "git+https://***@host/r.git@main"},
        {"https://host/f?sig=1&access_token=abc&x=2", "https://host/f?sig=1&access_token=***&x=2"},
        {"WANDB_API_KEY=abc python a.py --hf-token  abc --lr 3",
         "WANDB_API_KEY=*** python a.py --hf-token  *** --lr 3"},
        {"app --password='a b' x", "app --password='***' x"},
        {"Command '['python', '--token', 'abc']' died", "Command '['python', '--token', '***']' died"},
        {R"({"api_key": "abc", "lr": 1})", R"({"api_key": "***", "lr": 1})"},
        {"-H 'Authorization: Bearer abc.def'", "-H 'Authorization: Bearer ***'"},
        {R"({\"token\":\"abc\"})", R"({\"token\":\"***\"})"},
        {"api_key: abc HF_TOKEN = abc +db/password=abc --token\tabc",
         "api_key: *** HF_TOKEN = *** +db/password=*** --token\t***"},
        {"Authorization: Basic abc", "Authorization: Basic ***"},
        {"sk-0123456789abcdef0123456789abcdef", "***"},
        {"login hf_AbCdEfGhIjKlMnOpQrStUv now", "login *** now"}};
    for (const auto& [text, wanted] : cases) EXPECT_EQ(without_secrets(text), wanted);
}

TEST(Secrets, AreNotSeenInOrdinaryText) {
    for (const std::string text :
         {"https://host:8080/a@b", "/data/hf_Transformers_cache_2024/lib", "/x/monkey=1/lib", "KeyError: 'loss'",
          "--use-auth --lr 3", "file:///a/b@c", "MPICH_OFI_NIC_POLICY=GPU", "--token", "key="}) {
        EXPECT_EQ(without_secrets(text), text);
    }
}

TEST(OwnerVariables, LeaveTheNamesOfVariablesAlone) {
    const std::string fix =
        "export MIOPEN_USER_DB_PATH=\"/tmp/$USER-${USER}\" EBU_USER_PREFIX=a\nunset MIOPEN_USER_DB_PATH; cd "
        "/x/USER-OMP";
    EXPECT_EQ(with_owner_variables(fix), fix);
}

TEST(OwnerVariables, GiveTheShellTheOriginalWordHoweverItWasQuoted) {
    const ScratchDirectory scratch;
    const Mask mask = mask_of({{"USER", "kim"}, {"HOME", "/users/k im"}});
    const std::vector<std::string> pieces{"/users/k im/", "/k im/", "/kim/", "/env_kim.", " ", "'",
                                          "\"",           "$",      "\\",    "\t",        "(", "*"};
    EXPECT_TRUE(rc::check([&] {
        const std::string word =
            "/" + join(*rc::gen::container<std::vector<std::string>>(5, rc::gen::elementOf(pieces)), "");
        const std::string quoted = shell_word(masked(mask, word));
        const std::string fix = with_owner_variables(strfmt(R"x(printf %s {0} "$(printf %s {0})")x", quoted));
        RC_ASSERT(!contains(fix, "kim"));
        RC_ASSERT(run_shell(scratch.path(), "USER=kim HOME='/users/k im' bash " + scratch.write("fix", fix)) ==
                  word + word);
    }));
}

}  // namespace
}  // namespace stepcheck::test
