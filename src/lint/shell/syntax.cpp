#include "lint/shell/syntax.h"

#include "base/error.h"
#include "base/format.h"

#ifdef STEPCHECK_HAS_BASH_GRAMMAR
#include <tree_sitter/api.h>

extern "C" const TSLanguage* tree_sitter_bash();

namespace stepcheck {
namespace {

Syntax copy_node(TSTreeCursor& cursor, ParsedShell& parsed, int depth) {
    if (depth > deepest_syntax) throw InputError(strfmt("it is nested more than {} levels deep", deepest_syntax));
    const TSNode node = ts_tree_cursor_current_node(&cursor);
    const char* const field = ts_tree_cursor_current_field_name(&cursor);
    const std::size_t begin = std::min<std::size_t>(ts_node_start_byte(node), parsed.text.size());
    Syntax copy{ts_node_type(node), field != nullptr ? field : "",
                std::string_view(parsed.text).substr(begin, ts_node_end_byte(node) - begin),
                static_cast<int>(ts_node_start_point(node).row) + 1, ts_node_is_named(node)};
    if (!parsed.error_line && (copy.type == "ERROR" || ts_node_is_missing(node))) parsed.error_line = copy.line;
    if (!ts_tree_cursor_goto_first_child(&cursor)) return copy;
    for (bool has_more = true; has_more; has_more = ts_tree_cursor_goto_next_sibling(&cursor))
        copy.children.push_back(copy_node(cursor, parsed, depth + 1));
    ts_tree_cursor_goto_parent(&cursor);
    return copy;
}

}  // namespace

std::unique_ptr<const ParsedShell> parse_shell(std::string text) {
    auto parsed = std::make_unique<ParsedShell>(ParsedShell{std::move(text)});
    const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
    if (!ts_parser_set_language(parser.get(), tree_sitter_bash()))
        throw InputError("this build's tree-sitter does not fit its grammar of bash");
    const std::unique_ptr<TSTree, void (*)(TSTree*)> tree(
        ts_parser_parse_string(parser.get(), nullptr, parsed->text.data(), parsed->text.size()), ts_tree_delete);
    TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree.get()));
    const std::unique_ptr<TSTreeCursor, void (*)(TSTreeCursor*)> cursor_owner(&cursor, ts_tree_cursor_delete);
    parsed->root = copy_node(cursor, *parsed, 0);
    return parsed;
}

}  // namespace stepcheck
#else
std::unique_ptr<const stepcheck::ParsedShell> stepcheck::parse_shell(std::string /*text*/) {
    throw InputError("this stepcheck was built without tree-sitter-bash, so it cannot read scripts");
}
#endif
