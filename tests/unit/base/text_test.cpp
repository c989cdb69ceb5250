#include "base/text.h"

#include "base/output.h"
#include "os/child.h"
#include "support/assertions.h"

namespace stepcheck::test {
namespace {

TEST(Text, ShellWordsComeBackUnchangedFromAShell) {
    for (const std::string word : {"plain", "", "two words", "it's", "$(id);`id`", "a\\b'\n\033[31m\xff", "~", "*"}) {
        Child shell = Child::spawn({"bash", "--norc", "-c", "printf %s " + shell_word(word)}, Environment());
        ASSERT_TRUE(shell.finish(Deadline::never()).succeeded());
        EXPECT_EQ(shell.output(), word);
        EXPECT_EQ(printable(shell_word(word)), shell_word(word));
    }
}

TEST(Output, LetsNoEscapeThrough) {
    Output out;
    out.line("a\033]0;x\007\xc2\x9b");
    EXPECT_EQ(out.text(), "a\\x1b]0;x\\x07\\xc2\\x9b\n");
}

TEST(Output, AlignsColumnsAndDropsEmptyOnes) {
    Output out;
    out.table({">N", "UNUSED", "NAME", "X"}, {{{"1"}, {""}, {"a"}, {"y"}}, {{"100"}, {""}, {"longer"}, {""}}});
    EXPECT_EQ(out.text(), "  N  NAME    X\n  1  a       y\n100  longer\n");
}

TEST(Output, BreaksProseAtOneHundredColumns) {
    Output out;
    out.paragraph({{"note: "}}, std::string(90, 'a') + " bbb ccc", 2);
    EXPECT_EQ(out.text(), "note: " + std::string(90, 'a') + " bbb\n  ccc\n");
}

}  // namespace
}  // namespace stepcheck::test
