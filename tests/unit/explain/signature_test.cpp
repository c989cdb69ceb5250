#include "base/text.h"
#include "unit/explain/log_text.h"

namespace stepcheck::test {
namespace {

std::vector<std::string> signature_ids_in(const std::string& line) {
    return mapped(scan_text(line).hits, [](const Hit& hit) { return hit.signature->id; });
}

TEST(BuiltInSignatures, RecogniseTheirOwnExamples) {
    for (const Signature& signature : built_in_signatures()) {
        EXPECT_THAT(signature_ids_in(signature.example), ElementsAre(signature.id));
        EXPECT_NE(signature.source, "") << signature.id;
    }
}

TEST(BuiltInSignatures, HaveNoPatternThatAnotherHides) {
    for (const Signature& signature : built_in_signatures()) {
        for (const Pattern& pattern : signature.patterns) {
            const std::string line = signature.fill(replace_all(pattern.text(), "*", "x"), "x");
            EXPECT_THAT(signature_ids_in(line), ElementsAre(signature.id)) << line;
        }
    }
}

TEST(BuiltInSignatures, ReferOnlyToIdsThatExist) {
    const auto ids = mapped(built_in_signatures(), [](const Signature& signature) { return signature.id; });
    const auto checks = mapped(all_checks(), [](const Check& check) { return std::string(check.id); });
    for (const Signature& signature : built_in_signatures()) {
        for (const std::string& id : signature.follows) EXPECT_TRUE(has(ids, id)) << id;
        for (const std::string& id : signature.warning_with) EXPECT_TRUE(has(ids, id)) << id;
        for (const Cause& cause : signature.causes) {
            for (const std::string& id : cause.findings) EXPECT_TRUE(has(checks, id)) << id;
        }
    }
}

const std::string licence_signature = R"([licence-down]
summary = "no licence"
match = ["cannot reach the licence server"]
cause = "It is down."
fix = "wait"
)";

TEST(SiteSignatures, ReplaceAndRemoveEarlierOnes) {
    const DataFile first{"a.toml", licence_signature};
    EXPECT_EQ(
        read_signatures({first, {"b.toml", replace_all(licence_signature, "wait", "call")}}).at(0).causes.at(0).fix,
        "call");
    EXPECT_TRUE(read_signatures({first, {"b.toml", "[licence-down]\nenabled = false"}}).empty());
}

TEST(SiteSignatures, ThatFollowEachOtherStillGiveAFinding) {
    const std::string other = replace_all(replace_all(licence_signature, "licence-down", "b"), "cannot reach", "lost");
    const auto signatures =
        read_signatures({{"a.toml", licence_signature + "follows = ['b']\n" + other + "follows = ['licence-down']"}});
    const LogScan scan = scan_text("cannot reach the licence server\nlost the licence server\n", signatures);
    EXPECT_EQ(diagnose(scan, nullptr).size(), 1U);
}

TEST(SiteSignatures, AreRefusedWithFileLineAndReason) {
    const auto refusal_after = [](const char* from, const char* to) {
        return refusal([&] { read_signatures({{"site.toml", replace_all(licence_signature, from, to)}}); });
    };
    const char* const message = "cannot reach the licence server";
    EXPECT_THAT(refusal_after(message, "too*short"), HasSubstr("site.toml:3: bad pattern 'too*short': it needs 10"));
    EXPECT_THAT(refusal_after(message, "*licence server"), HasSubstr("must follow literal text"));
    EXPECT_THAT(refusal_after(message, "the licence {a} server {b}"), HasSubstr("only one {name}"));
    EXPECT_THAT(refusal_after(message, "the licence\\nserver"), HasSubstr("one line"));
    EXPECT_THAT(refusal_after("summary", "sumary"),
                HasSubstr("site.toml:2: unknown key 'sumary'; did you mean 'summary'"));
    EXPECT_THAT(refusal_after("fix = \"wait\"", ""), HasSubstr("'fix' is missing"));
    EXPECT_THAT(refusal_after("licence-down", "Licence"), HasSubstr("site.toml:1: an id"));
    EXPECT_THAT(refusal_after("cause = ", "[[licence-down.causes]]\nwhen = ['x']\ncause = "), HasSubstr("no 'when'"));
}

}  // namespace
}  // namespace stepcheck::test
