#include "os/files.h"

#include <filesystem>

#include "support/assertions.h"
#include "support/files.h"

namespace stepcheck::test {
namespace {

TEST(Files, RefusesAnEndlessFile) { EXPECT_THAT(read_file("/dev/zero").error().reason, HasSubstr("limit")); }

TEST(Files, ReplacesTheTargetOfALinkAndLeavesNothingElse) {
    const ScratchDirectory scratch;
    const std::string target = scratch.write("target", "old");
    std::filesystem::create_symlink(target, scratch.path() + "/link");
    replace_file(scratch.path() + "/link", "new");
    EXPECT_EQ(read_file(target).value(), "new");
    EXPECT_THAT(list_directory(scratch.path()), ElementsAre("link", "target"));
}

TEST(Files, NamesThePathThatCannotBeWritten) {
    EXPECT_THAT(refusal([] { replace_file("/no/such/file", ""); }), HasSubstr("/no/such/file: No such file"));
    EXPECT_THAT(refusal([] { replace_file("/tmp", "x"); }), HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace stepcheck::test
