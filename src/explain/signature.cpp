#include "explain/signature.h"

#include <map>
#include <stdexcept>

#include "base/format.h"
#include "explain/anchor_index.h"
#include "os/toml.h"

namespace stepcheck {
namespace {

Pattern read_pattern(const TomlTable& table, const std::string& text) {
    try {
        if (text.find_first_of("\r\n") != std::string::npos) throw std::invalid_argument("it must be one line");
        Pattern pattern(text);
        if (pattern.anchor().size() >= AnchorIndex::shortest_anchor) return pattern;
        throw std::invalid_argument(strfmt("it needs {} literal characters in a row", AnchorIndex::shortest_anchor));
    } catch (const std::invalid_argument& error) {
        table.refuse("match", strfmt("bad pattern '{}': {}", shorten(text, 60), error.what()));
    }
}

std::vector<Pattern> read_patterns(const TomlTable& table) {
    auto patterns = mapped(table.texts("match"), [&](const std::string& text) { return read_pattern(table, text); });
    if (patterns.empty()) table.refuse("match", "'match' must list at least one pattern");
    if (!all(patterns, [&](const Pattern& pattern) { return pattern.name() == patterns.front().name(); })) {
        table.refuse("match", "the patterns must all keep the same {name}, or none");
    }
    return patterns;
}

Cause read_cause(const TomlTable& table) {
    return {table.required_text("cause"), table.required_text("fix"), table.texts("when"), table.texts("findings")};
}

std::vector<Cause> read_causes(const TomlTable& table) {
    const std::vector<TomlTable> tables = table.tables("causes");
    if (tables.empty()) return {read_cause(table)};
    if (table.text("cause") || table.text("fix") || !table.texts("findings").empty())
        table.refuse("causes", "'cause', 'fix' and 'findings' then go in each of the causes");
    for (const TomlTable& cause : tables) cause.allow_only({"cause", "fix", "when", "findings"});
    std::vector<Cause> causes = mapped(tables, read_cause);
    if (!any(causes, [](const Cause& cause) { return cause.when.empty(); })) {
        table.refuse("causes", "at least one cause must have no 'when'");
    }
    return causes;
}

Signature read_signature(const std::string& id, const TomlTable& table) {
    return {.id = id,
            .severity = table.choice<Severity>("severity", {Severity::error, Severity::warning, Severity::note})
                            .value_or(Severity::error),
            .summary = table.required_text("summary"),
            .patterns = read_patterns(table),
            .unless = table.texts("unless"),
            .causes = read_causes(table),
            .check = table.text("check").value_or(""),
            .is_consequence = table.flag("consequence").value_or(false),
            .follows = table.texts("follows"),
            .warning_with = table.texts("warning_with"),
            .example = table.text("example").value_or(""),
            .source = table.text("source").value_or("")};
}

bool is_signature_id(std::string_view id) {
    return !id.empty() && !id.starts_with('-') &&
           id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

std::string Signature::fill(const std::string& text, std::string_view kept) const {
    const std::string& name = patterns.front().name();
    return name.empty() ? text : replace_all(text, "{" + name + "}", kept);
}

std::vector<Signature> read_signatures(const std::vector<DataFile>& files) {
    std::map<std::string, Signature> by_id;
    for (const DataFile& file : files) {
        const TomlTable document = TomlTable::parse(file);
        for (const std::string& id : document.keys()) {
            if (!is_signature_id(id)) document.refuse(id, "an id consists of lower-case letters, digits and hyphens");
            const TomlTable table = document.table(id).value();
            table.allow_only({"summary", "match", "unless", "severity", "cause", "fix", "findings", "causes", "check",
                              "consequence", "follows", "warning_with", "example", "source", "enabled"});
            by_id.erase(id);
            if (table.flag("enabled").value_or(true)) by_id.emplace(id, read_signature(id, table));
        }
    }
    return mapped(by_id, [](const auto& entry) { return entry.second; });
}

std::vector<Signature> known_signatures(const Environment& environment) {
    return read_signatures(data_files(environment, "signatures"));
}

}  // namespace stepcheck
