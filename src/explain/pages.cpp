#include "explain/pages.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/error.h"
#include "base/format.h"
#include "os/files.h"

namespace stepcheck {
namespace {

// A page starts with "# ID", an empty line and a paragraph of one sentence.
std::string first_paragraph(std::string_view markdown) {
    const std::string_view body = trim(markdown.substr(std::min(markdown.find('\n'), markdown.size())));
    return replace_all(std::string(body.substr(0, body.find("\n\n"))), "\n", " ");
}

void add_embedded_pages(std::vector<Page>& pages, std::string_view directory, Page::Kind kind) {
    for (const EmbeddedFile& file : embedded_files(directory)) {
        const std::string name = base_name(file.path);
        if (name == "README.md") continue;
        pages.push_back(
            {kind, name.substr(0, name.rfind('.')), first_paragraph(file.content), std::string(file.content)});
    }
}

std::string code_block(const std::string& code) { return strfmt("```\n{}\n```\n\n", code); }

std::string with_placeholder(const Signature& signature, const std::string& text) {
    return signature.fill(text, "<" + signature.patterns.front().name() + ">");
}

std::string log_sections(const Signature& signature) {
    const auto messages = mapped(signature.patterns, [](const Pattern& pattern) { return pattern.text(); });
    std::string text = "## In a job's log\n\n";
    if (!signature.example.empty()) text += code_block(signature.example);
    text += "`stepcheck explain --log` looks for these, where * is any text:\n\n";
    text += code_block(with_placeholder(signature, join(messages, "\n")));
    if (!signature.source.empty()) text += strfmt("They are known from: {}.\n\n", signature.source);

    text += signature.causes.size() == 1 ? "## Its cause and fix\n\n" : "## Its causes and fixes\n\n";
    for (const Cause& cause : signature.causes) {
        if (!cause.when.empty()) text += strfmt("Where the line holds `{}`: ", join(cause.when, "` or `"));
        text += with_placeholder(signature, cause.text + "\n\n" + code_block(cause.fix));
    }
    if (!signature.check.empty()) text += "To find out:\n\n" + code_block(with_placeholder(signature, signature.check));

    text +=
        "## Silent in a log when\n\n- The line is a comment, the trace of `set -x` or source code in a compiler's "
        "message.\n";
    if (!signature.unless.empty()) text += strfmt("- The line also holds `{}`.\n", join(signature.unless, "` or `"));
    if (signature.is_consequence) text += "- An earlier error accounts for it. It is then listed under that one.\n";
    if (!signature.follows.empty()) text += strfmt("- It follows from {}.\n", join(signature.follows, " or "));
    return text;
}

}  // namespace

std::vector<Page> all_pages(const std::vector<Signature>& signatures) {
    std::vector<Page> pages;
    add_embedded_pages(pages, "docs/topics/", Page::Kind::topic);
    add_embedded_pages(pages, "docs/findings/", Page::Kind::finding);
    for (const Signature& signature : signatures) {
        if (const auto page = std::ranges::find(pages, signature.id, &Page::id); page != pages.end()) {
            page->markdown += "\n" + log_sections(signature);
            continue;
        }
        const std::string summary = with_placeholder(signature, signature.summary);
        const std::string head = strfmt("# {}\n\n{}: {}.\n\n", signature.id, signature.severity, summary);
        pages.push_back({Page::Kind::message, signature.id, summary, head + log_sections(signature)});
    }
    return pages;
}

const Page& page_named(const std::vector<Page>& pages, const std::string& id) {
    const std::string wanted = replace_all(to_lower(id), "_", "-");
    if (const auto page = std::ranges::find(pages, wanted, &Page::id); page != pages.end()) return *page;

    const std::string shown = shorten(id, 60);
    if (path_exists(id) || contains(id, "/")) {
        throw UsageError(
            strfmt("no page '{}'; to read a job's output: stepcheck explain --log {}", shown, shell_word(id)));
    }
    // A word from the middle of an id is many edits away from it.
    constexpr std::size_t most_suggestions = 6;
    const std::vector<std::string> ids = mapped(pages, [](const Page& page) { return page.id; });
    std::vector<std::string> near = filtered(ids, [&](const std::string& other) { return contains(other, wanted); });
    if (near.empty()) near = {nearest_word(wanted, ids)};
    near.resize(std::min(near.size(), most_suggestions));
    throw UsageError(strfmt("no page '{}'; did you mean '{}'?", shown, join(near, "' or '")));
}

}  // namespace stepcheck
