// Actions, run by a real shell.

#include "base/format.h"
#include "support/assertions.h"
#include "support/programs.h"

namespace stepcheck::test {
namespace {

/// The value of LIST after the fix, in a shell that started with `assignments`.
std::string list_after(const Fix& fix, const std::string& assignments) {
    return run_shell(
        "/", strfmt("unset LIST; export OWN=own {}\n{}\nprintf %s \"${{LIST-unset}}\"", assignments, shell_text(fix)));
}

TEST(Fix, KeepsForeignTextAsText) {
    const std::string text = "a b'\"$(echo run)`echo run`\\;*";
    EXPECT_EQ(list_after({{Verb::set, "LIST", text}}, ""), text);
    EXPECT_EQ(list_after({{Verb::prepend, "LIST", text}}, "LIST=x"), text + ":x");
    EXPECT_EQ(list_after({{Verb::remove, "LIST", text}}, "LIST=x:" + shell_word(text)), "x");
}

TEST(Fix, PrependsWithoutAnEmptyEntry) {
    EXPECT_EQ(list_after({{Verb::prepend, "LIST", "/a"}}, ""), "/a");
    EXPECT_EQ(list_after({{Verb::prepend, "LIST", "$OWN", true}}, ""), "own");
    EXPECT_EQ(list_after({{Verb::prepend, "LIST", "$OWN", true}}, "LIST=/b"), "own:/b");
}

TEST(Fix, PutsNeighboursOfOneKindOnOneLine) {
    const Fix removals{{Verb::remove, "LIST", "/a"}, {Verb::remove, "LIST", "/c"}, {Verb::remove, "OWN", "/b"}};
    EXPECT_EQ(list_after(removals, "LIST=/a:/b:/c:/ab"), "/b:/ab");
    EXPECT_EQ(split(shell_text(removals), '\n').size(), 2U);
    EXPECT_EQ(shell_text(unsetting({"A", "B"})), "unset A B");
    EXPECT_EQ(shell_text({{Verb::load, "rocm/6"}, {Verb::remark, "then build"}}), "module load rocm/6  # then build");
}

}  // namespace
}  // namespace stepcheck::test
