#include <rapidcheck.h>

#include "base/format.h"
#include "explain/anchor_index.h"
#include "explain/log_line.h"
#include "explain/log_reader.h"
#include "unit/explain/log_text.h"

namespace stepcheck::test {
namespace {

TEST(Pattern, MatchesItsLiteralsInOrderAnywhereInTheLine) {
    const Pattern pattern("CANCELLED AT * DUE TO TIME");
    EXPECT_TRUE(pattern.match("*** JOB 1 CANCELLED AT noon DUE TO TIME LIMIT"));
    EXPECT_FALSE(pattern.match(" DUE TO TIME, CANCELLED AT noon"));
    EXPECT_FALSE(pattern.match("cancelled at noon due to time"));
    EXPECT_EQ(pattern.anchor(), "CANCELLED AT ");
}

TEST(Pattern, KeepsTheNamedText) {
    EXPECT_EQ(Pattern("loading {file}: cannot").match("loading /a b/c.so: cannot open"), "/a b/c.so");
    EXPECT_EQ(Pattern("variable {name}").match("bad variable OMP_PLACES here"), "OMP_PLACES");
    EXPECT_EQ(Pattern("literal { braces} {}").match("literal { braces} {}"), "");
}

TEST(AnchorIndex, FindsWhatAPlainSearchFinds) {
    EXPECT_TRUE(rc::check([] {
        const auto letter = rc::gen::element('a', 'b');
        const auto text = *rc::gen::container<std::string>(*rc::gen::inRange<std::size_t>(40, 400), letter);
        std::vector<std::string_view> anchors;
        std::multiset<std::size_t> expected;
        for (std::size_t length = AnchorIndex::shortest_anchor; length < 25; length += 3) {
            const std::size_t start = *rc::gen::element<std::size_t>(0, 7, text.size() - length);
            anchors.push_back(std::string_view(text).substr(start, length));
            for (std::size_t at = 0; at < text.size(); ++at) {
                if (text.compare(at, length, anchors.back()) == 0) expected.insert(anchors.size() - 1);
            }
        }
        std::multiset<std::size_t> found;
        AnchorIndex(anchors).search(text, [&](std::size_t anchor, std::size_t) { found.insert(anchor); });
        RC_ASSERT(found == expected);
    }));
}

std::string origin_text(std::string_view line) {
    const LineOrigin origin = origin_of(line);
    return strfmt("{}@{}", origin.ranks, origin.host);
}

TEST(LineOrigin, ComesFromLabelsAndMessages) {
    EXPECT_EQ(origin_text("  12: text"), "12@");
    EXPECT_EQ(origin_text("[3] text"), "3@");
    EXPECT_EQ(origin_text("[1,5]<stderr>:text"), "5@");
    EXPECT_EQ(origin_text("[rank7]: RuntimeError"), "7@");
    EXPECT_EQ(origin_text("2025-03-04T09:12:40.123 4: text"), "4@");
    EXPECT_EQ(origin_text("[2025-03-04 09:12:40] 4: text"), "4@");
    EXPECT_EQ(origin_text("Mar 04 09:12:40 srun: error: n-1: tasks 0-3,9: Killed"), "0-3,9@n-1");
    EXPECT_EQ(origin_text("4: 09:12:40 n2:100:101 [0] NCCL WARN"), "4@n2");
    EXPECT_EQ(origin_text("[n3:40:0:40] Caught signal"), "@n3");
    EXPECT_EQ(origin_text("MPICH ERROR [Rank 6] [job id 1.0] [Tue Mar  4 09:12:40 2025] [n4] - Abort"), "6@n4");
}

TEST(LineOrigin, IsNotGuessedFromOtherNumbers) {
    for (const char* line : {"09:12:40 text", "main.cpp:12:5: error", "libfabric:60211:1741079560::cxi", "",
                             "srun: error: Node failure on n1", "[12.5] text"}) {
        EXPECT_EQ(origin_text(line), "@") << line;
    }
}

TEST(LogScan, FindsAMessageAtEveryOffsetAroundTheEndOfABlock) {
    const std::vector<Signature> signatures = read_signatures({{"t.toml", R"([x]
        summary = "s"
        match = ["the quick*brown fox jumps"]
        cause = "c"
        fix = "f")"}});
    for (const char filler : {'\n', 'x'}) {
        for (std::size_t back = 0; back < 30; back += filler == '\n' ? 7 : 1) {
            const std::size_t before = LogReader::block_size - back;
            const LogScan scan = scan_text(std::string(before, filler) + "the quick, brown fox jumps", signatures);
            ASSERT_EQ(scan.hits.size(), 1U) << back;
            EXPECT_EQ(scan.hits[0].lines, 1);
            EXPECT_EQ(scan.hits[0].first_line, filler == '\n' ? before + 1 : 1);
            EXPECT_EQ(scan.lines, scan.hits[0].first_line);
        }
    }
}

TEST(LogScan, SeesThroughWhatTerminalsAndFileSystemsAdd) {
    using namespace std::string_literals;
    const std::vector<std::string> lines = {
        " 17: " + gtl_message + "\r\n",
        "\xff\xfe\x01 " + gtl_message + " \xc3\x28\n",
        "\0\0\0"s + gtl_message + "\n",
        "\x1b[1;31mGPU_SUPPORT_ENABLED is requested,\x1b[0m\x1b[K but GTL \x1b[38;5;9mlibrary is not linked\n",
        "10%\r20%\r" + gtl_message + "\r30%\n",
        std::string(3'000'000, '.') + gtl_message + std::string(10'000, '.'),
    };
    for (const std::string& line : lines) {
        const LogScan scan = scan_text(
            "\xef\xbb\xbf"
            "first\r\nsecond\x1b\n" +
            line);
        ASSERT_EQ(scan.hits.size(), 1U) << line.substr(0, 50);
        EXPECT_EQ(scan.hits[0].signature->id, "gtl-not-linked");
        EXPECT_EQ(scan.hits[0].first_line, 3);
        EXPECT_EQ(scan.hits[0].first_text.find_first_of("\r\x1b"), std::string::npos);
    }
}

TEST(LogScan, FoldsTheRanksThatRepeatAMessage) {
    std::string log;
    for (int rank = 4095; rank >= 0; --rank) {
        log += strfmt("MPICH ERROR [Rank {}] [job id 1.0] [nid{:04}] - Abort(-1): {}\n", rank, rank / 8, gtl_message);
    }
    const LogScan scan = scan_text(log);
    ASSERT_EQ(scan.hits.size(), 1U);
    EXPECT_EQ(scan.hits[0].lines, 4096);
    EXPECT_EQ(scan.hits[0].ranks, numbers_below(4096));
    EXPECT_EQ(scan.hits[0].hosts.size(), 512U);
}

TEST(LogScan, StaysBoundedOnAbsurdRanksAndEndlessVariants) {
    EXPECT_THAT(scan_text("srun: error: n1: tasks 2,5-6,9-4000000000: Killed").hits.at(0).ranks, ElementsAre(2, 5, 6));
    EXPECT_THAT(scan_text("99999999999999999999: " + gtl_message).hits.at(0).ranks, IsEmpty());
    std::string log;
    for (int i = 0; i < 100; ++i) log += strfmt("ftn-{} crayftn: ERROR MAIN\n", i);
    const LogScan scan = scan_text(log);
    ASSERT_EQ(scan.hits.size(), most_sightings_of_signature);
    EXPECT_EQ(scan.hits.back().last_line, 100);
}

TEST(LogScan, RefusesWhatIsNotText) {
    EXPECT_THAT(refusal([] { scan_text("\x1f\x8b\x08 packed"); }),
                HasSubstr("job.log: this is compressed; pipe it through zcat"));
    EXPECT_THAT(refusal([] { scan_text("\177ELF " + gtl_message); }), HasSubstr("job.log: this is a program"));
}

}  // namespace
}  // namespace stepcheck::test
