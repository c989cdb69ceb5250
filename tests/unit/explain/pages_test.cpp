#include "explain/pages.h"

#include "base/text.h"
#include "explain/markdown.h"
#include "unit/explain/log_text.h"

namespace stepcheck::test {
namespace {

std::vector<std::string> ids_of_kind(Page::Kind kind) {
    std::vector<std::string> ids;
    for (const Page& page : all_pages({})) {
        if (page.kind == kind) ids.push_back(page.id);
    }
    return sorted_set(ids);
}

std::string on_terminal(std::string_view markdown) {
    Output out;
    print_markdown(out, markdown);
    return out.text();
}

TEST(Pages, ExistForExactlyTheChecks) {
    const auto checks = sorted_set(mapped(all_checks(), [](const Check& check) { return std::string(check.id); }));
    const std::vector<std::string> pages = ids_of_kind(Page::Kind::finding);
    ASSERT_FALSE(checks.empty());
    for (const std::string& id : checks) EXPECT_TRUE(has(pages, id)) << "write docs/findings/" << id << ".md";
    for (const std::string& id : pages) EXPECT_TRUE(has(checks, id)) << "no check has the id " << id;
}

TEST(Pages, OfFindingsHaveEverySectionInOrder) {
    for (const Page& page : all_pages({})) {
        if (page.kind != Page::Kind::finding) continue;
        std::string_view rest = page.markdown;
        for (const std::string heading : {"Symptom", "Cause", "Wrong", "Right", "Silent when"}) {
            const std::size_t at = rest.find("\n## " + heading + "\n");
            ASSERT_NE(at, std::string_view::npos) << page.id << " lacks '## " << heading << "'";
            rest.remove_prefix(at + heading.size() + 4);
            EXPECT_NE(trim(rest.substr(0, rest.find("\n## "))), "") << page.id << " has nothing under " << heading;
        }
    }
}

TEST(Pages, StartWithTheirIdAndASummaryAndArePlainAscii) {
    for (const Page& page : all_pages(built_in_signatures())) {
        EXPECT_TRUE(page.markdown.starts_with("# " + page.id + "\n\n")) << page.id;
        EXPECT_FALSE(page.summary.empty() || page.summary.starts_with('#')) << page.id;
        EXPECT_TRUE(all(page.markdown, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); })) << page.id;
    }
}

TEST(Pages, ReferOnlyToPagesThatExist) {
    const std::vector<Page> pages = all_pages(built_in_signatures());
    const std::string command = "`stepcheck explain ";
    for (const Page& page : pages) {
        const std::string& text = page.markdown;
        for (std::size_t at = text.find(command); at != std::string::npos; at = text.find(command, at)) {
            at += command.size();
            const std::string id = text.substr(at, text.find_first_of("` ", at) - at);
            if (!id.starts_with('-')) {
                EXPECT_EQ(refusal([&] { page_named(pages, id); }), "") << page.id;
            }
        }
    }
}

TEST(Pages, AreFoundOrSuggested) {
    const std::vector<Page> pages = all_pages(built_in_signatures());
    EXPECT_EQ(page_named(pages, "Reserved_Cores").id, "reserved-cores");
    EXPECT_THAT(refusal([&] { page_named(pages, "gtl-not-lnked"); }), HasSubstr("did you mean 'gtl-not-linked'?"));
    EXPECT_THAT(refusal([&] { page_named(pages, "miopen"); }), HasSubstr("' or 'miopen-cache-shared'"));
    EXPECT_THAT(refusal([&] { page_named(pages, "run/my job.out"); }), HasSubstr("--log 'run/my job.out'"));
}

TEST(Markdown, WrapsProseAndLeavesCodeAlone) {
    const std::string sixty = std::string(60, 'x');
    EXPECT_EQ(on_terminal("## Head\n\nSee\n[the page](a.md) (now).\n"), "Head\n\nSee the page (now).\n");
    EXPECT_EQ(on_terminal("- " + sixty + " " + sixty + "\n- b\n"), "- " + sixty + "\n  " + sixty + "\n- b\n");
    EXPECT_EQ(on_terminal("```sh\n# " + sixty + " " + sixty + "\n```\n"), "    # " + sixty + " " + sixty + "\n");
    EXPECT_EQ(on_terminal("| A | B |\n|---|---|\n| one | 2 |\n"), "  A    B\n  one  2\n");
}

}  // namespace
}  // namespace stepcheck::test
