#include "report/html/findings_part.h"

#include "base/format.h"
#include "base/host_list.h"

namespace stepcheck {
namespace {

constexpr int most_rank_links = 32;

Markup link_to(const std::string& anchor, const std::string& text) {
    return element("a", {{"href", "#" + anchor}}, text);
}

/// A finding on the whole job may give only ranks.
bool names_host(const Finding& finding, const Host& host) {
    if (finding.hosts.empty()) {
        return any(host.ranks,
                   [&](int rank) { return std::binary_search(finding.ranks.begin(), finding.ranks.end(), rank); });
    }
    return std::binary_search(finding.hosts.begin(), finding.hosts.end(), host.name, host_name_less);
}

/// Links to a finding's ranks on one host, in the order of their numbers.
Markup rank_links(const Finding& finding, const Sketch& sketch, const Host& host) {
    std::map<std::vector<int>, const Chip*> named;
    for (const Chip* chip : chips_of(sketch)) named[sorted_set(named_ranks(finding, host, *chip))] = chip;
    named.erase(std::vector<int>{});
    Markup links;
    int count = 0;
    for (const auto& [numbers, chip] : named) {
        if (count++ == most_rank_links) return links + ", ...";
        links += Markup(links.empty() ? ": " : ", ") +
                 link_to(chip_anchor(sketch, *chip), shorten(numbered("rank", numbers), 40));
    }
    return links;
}

/// One line for one kind of node. Its first host with the finding stands for the rest.
Markup place_in_kind(const Finding& finding, const Sketch& sketch) {
    std::vector<const Host*> hosts =
        filtered(sketch.node.hosts, [&](const Host* host) { return names_host(finding, *host); });
    if (hosts.empty()) return {};
    Markup line = link_to(sketch.id, hosts.front()->name) + rank_links(finding, sketch, *hosts.front());
    if (hosts.size() > 1) line += "; likewise on " + counted(count_of(hosts) - 1, "more node");
    return element("li", {}, line);
}

Markup places(const Finding& finding, const std::vector<Sketch>& sketches) {
    Markup lines;
    for (const Sketch& sketch : sketches) lines += place_in_kind(finding, sketch);
    if (finding.hosts.size() > 1 || (lines.empty() && !finding.hosts.empty())) {
        const std::string ranks = finding.ranks.empty() ? "" : counted(count_of(finding.ranks), "rank") + " on ";
        lines += element("li", {}, "in all: " + ranks + brief_host_list(finding.hosts));
    } else if (finding.hosts.empty() && !finding.ranks.empty()) {
        lines += element("li", {}, "in all: " + shorten(numbered("rank", finding.ranks), 300));
    }
    return lines.empty() ? lines : element("ul", {}, lines);
}

Markup entry(const char* term, const Markup& definition) {
    return definition.empty() ? Markup() : element("dt", {}, term) + element("dd", {}, definition);
}

Markup bullet_list(const std::vector<std::string>& lines) {
    Markup items;
    for (const std::string& line : lines) items += element("li", {}, line);
    return items.empty() ? items : element("ul", {}, items);
}

Markup finding_card(const Finding& finding, int number, const std::vector<Sketch>& sketches) {
    const std::string severity = to_string(finding.severity);
    Markup title = element("span", {{"class", "number"}}, std::to_string(number));
    title += element("code", {}, strfmt("{}[{}]", severity, finding.id)) + " " + finding.summary;
    std::vector<std::string> reasons = finding.evidence;
    for (const Consequence& consequence : finding.consequences) reasons.push_back(to_string(consequence));
    Markup entries = entry("Why", bullet_list(reasons)) + entry("Where", places(finding, sketches));
    const bool is_edit = finding.is_told_in_words();
    if (is_edit) entries += entry("Fix", bullet_list(finding.edit));
    if (is_edit ? finding.relaunches() : !finding.fix.empty())
        entries += entry(is_edit ? "Or paste" : "Fix", element("pre", {{"class", "fix"}}, finding.fix));
    entries += entry("More", element("code", {}, "stepcheck explain " + finding.id));
    return element("article", {{"class", "finding " + severity}, {"id", finding_anchor(finding)}},
                   element("h3", {}, title) + element("dl", {}, entries));
}

}  // namespace

Markup findings_part(const Assessment& assessment, const std::vector<Sketch>& sketches) {
    if (assessment.findings.empty()) return {};
    Markup cards;
    int number = 0;
    for (const Finding& finding : assessment.findings) cards += finding_card(finding, ++number, sketches);
    return element("section", {{"id", "findings"}}, element("h2", {}, "Findings") + cards);
}

Markup other_checks_part(const Assessment& assessment) {
    const auto gaps = mapped(assessment.not_checked, [](const Skipped& gap) { return gap.id + ": " + gap.reason; });
    const Markup entries = entry("Not checked", bullet_list(gaps)) + entry("Ignored", join(assessment.ignored, ", ")) +
                           entry("Passed", join(assessment.passed, ", "));
    if (entries.empty()) return {};
    return element("section", {{"id", "checks"}}, element("h2", {}, "Checks") + element("dl", {}, entries));
}

bool names_a_host_of(const Finding& finding, const NodeClass& node) {
    return any(node.hosts, [&](const Host* host) { return names_host(finding, *host); });
}

}  // namespace stepcheck
