#include "os/child.h"

#include <csignal>

#include "support/assertions.h"

namespace stepcheck::test {
namespace {

TEST(Child, CarriesLargeMessagesBothWays) {
    Child echo = Child::fork([](Channel& parent) { parent.send(parent.receive().value_or(Message{})); });
    const Message message{"", std::string(3'000'000, '\0'), "end"};
    ASSERT_TRUE(echo.channel().send(message));
    EXPECT_TRUE(echo.channel().receive() == message);
    EXPECT_TRUE(echo.finish(Deadline::never()).succeeded());
}

TEST(Child, IsKilledAtTheDeadline) {
    Child sleeper = Child::spawn({"sleep", "1000"}, Environment());
    EXPECT_FALSE(sleeper.channel().receive(Deadline::after(Seconds{0.01})));
    EXPECT_EQ(sleeper.finish(Deadline::after(Seconds{0})).kind, Ending::Kind::timed_out);
}

TEST(Child, TellsACrashFromAMissingProgram) {
    Child crash = Child::spawn({"sh", "-c", "echo last words >&2; kill -KILL $$"}, Environment());
    EXPECT_THAT(crash.finish(Deadline::never()).describe(), HasSubstr("signal 9"));
    EXPECT_EQ(crash.output(), "last words\n");
    EXPECT_EQ(Child::spawn({"/no/such"}, Environment()).finish(Deadline::never()).kind, Ending::Kind::not_started);
}

}  // namespace
}  // namespace stepcheck::test
