#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/lists.h"

namespace stepcheck {

/// A node of tree-sitter-bash's tree, with its names for types and fields.
struct Syntax {
    std::string_view type{};
    std::string_view field{};
    std::string_view text{};
    int line = 0;  ///< From 1.
    bool is_named = false;
    std::vector<Syntax> children{};

    const Syntax* child(std::string_view name) const { return find_by(children, &Syntax::field, name); }
};

struct ParsedShell {
    std::string text;
    Syntax root{};
    std::optional<int> error_line{};
};

inline constexpr int deepest_syntax = 300;

/// Throws InputError for text that is nested deeper than `deepest_syntax`.
std::unique_ptr<const ParsedShell> parse_shell(std::string text);

}  // namespace stepcheck
