#include "lint/shell/expansion.h"

#include <fnmatch.h>

#include <utility>

#include "base/text.h"
#include "lint/shell/arithmetic.h"
#include "lint/shell/values.h"

namespace stepcheck {
namespace {

constexpr int deepest_expansion = 20;
constexpr std::size_t longest_value = 64 * std::size_t{1024};

std::size_t name_length(std::string_view text) {
    return std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }) - text.begin();
}

/// Of text that starts with a bracket: the position of its partner, or the end.
std::size_t closing_bracket(std::string_view text) {
    const char open = text.front();
    const char close = open == '(' ? ')' : open == '{' ? '}' : ']';
    int depth = 0;
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '\\' && quote != '\'') {
            ++at;
        } else if (quote != 0 || c == '"' || c == '\'') {
            quote = quote == 0 ? c : c == quote ? '\0' : quote;
        } else if (c == open) {
            ++depth;
        } else if (c == close && --depth == 0) {
            return at;
        }
    }
    return text.size();
}

/// For ${NAME#PATTERN} and its kin.
std::string without_match(const std::string& value, const std::string& pattern, bool at_start, bool longest) {
    constexpr std::size_t longest_to_search = 256;
    if (has_gap(value) || has_gap(pattern) || value.size() > longest_to_search || pattern.size() > 20)
        return value == gap(spooled_script) && pattern == "/*" ? gap(spooled_directory) : gap_from(value);
    for (std::size_t tried = 0; tried <= value.size(); ++tried) {
        const std::size_t size = longest ? value.size() - tried : tried;
        if (::fnmatch(pattern.c_str(), value.substr(at_start ? 0 : value.size() - size, size).c_str(), 0) == 0)
            return value.substr(at_start ? size : 0, value.size() - size);
    }
    return value;
}

class Expander {
public:
    Expander(std::string_view text, Quoting quoting, const ExpansionContext& context, int depth)
        : rest_(text), quoting_(quoting), context_(context), depth_(depth) {}

    std::vector<std::string> words() && {
        while (!rest_.empty() && size_ <= longest_value) step();
        if (size_ > longest_value) return {gap("")};
        end_word();
        return std::move(words_);
    }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    /// What lies before `end`, without the first `skipped` characters. The one at `end` goes too.
    std::string_view take_enclosed(std::size_t end, std::size_t skipped = 1) {
        const std::string_view taken = take(std::min(end, rest_.size()));
        take(1);
        return taken.substr(std::min(skipped, taken.size()));
    }

    bool is_quoted() const { return in_quotes_ || quoting_ == Quoting::here_document; }

    void add(std::string_view text) {
        if (!word_) word_.emplace();
        *word_ += text;
        size_ += text.size() + 1;
    }

    void end_word() {
        if (word_) words_.push_back(*std::exchange(word_, std::nullopt));
    }

    void add_values(const std::vector<std::string>& values, bool stay_apart = false) {
        if (quoting_ != Quoting::words || (in_quotes_ && !stay_apart)) return add(join(values, " "));
        if (in_quotes_ && values.empty() && word_ == "") word_.reset();
        for (const std::string& value : values) {
            if (&value != values.data()) end_word();
            if (in_quotes_) add("");
            for (const char c : value) !in_quotes_&& contains(" \t\n", {&c, 1}) ? end_word() : add({&c, 1});
        }
    }

    void step() {
        const char c = rest_.front();
        if (c == '\\') {
            const std::string_view pair = take(2);
            const bool escapes = !is_quoted() || pair.find_first_of(in_quotes_ ? "$`\\\"\n" : "$`\\\n", 1) == 1;
            if (pair != "\\\n") add(pair.substr(escapes ? 1 : 0));
        } else if (c == '$') {
            expand_dollar();
        } else if (c == '`') {
            add_values({context_.output_of(take_enclosed(rest_.find('`', 1)))});
        } else if (c == '\'' && !is_quoted()) {
            add(take_enclosed(rest_.find('\'', 1)));
        } else if (c == '"' && quoting_ != Quoting::here_document) {
            take(1);
            if (!std::exchange(in_quotes_, !in_quotes_)) add("");
        } else if (!is_quoted() && quoting_ == Quoting::words && contains(" \t\n", {&c, 1})) {
            take(1);
            end_word();
        } else {
            add(take(1));
        }
    }

    std::string calculated(std::string_view expression) const {
        std::string source = expand_value(expression, context_, depth_ + 1);
        const auto value = evaluate_arithmetic(std::string(source), [&](const std::string& name) {
            const std::string own = join(context_.values_of(name, nullptr), " ");
            source += own;
            return own;
        });
        return value ? std::to_string(*value) : gap_from(source);
    }

    void expand_dollar() {
        const char* const dollar = is_quoted() ? rest_.data() : nullptr;
        take(1);
        if (rest_.starts_with("((") || rest_.starts_with('['))
            return add(calculated(take_enclosed(closing_bracket(rest_))));
        if (rest_.starts_with('(')) return add_values({context_.output_of(take_enclosed(closing_bracket(rest_)))});
        if (rest_.starts_with('{')) return expand_braces(take_enclosed(closing_bracket(rest_)), dollar);
        const bool is_special = rest_.find_first_of("0123456789@*#?$!-") == 0;
        const std::string name(take(is_special ? 1 : name_length(rest_)));
        if (name.empty()) return add(rest_.starts_with('\'') && !is_quoted() ? "" : "$");
        std::vector<std::string> values = context_.values_of(name == "*" ? "@" : name, dollar);
        if (!is_special) values.resize(1);
        add_values(values, name == "@");
    }

    /// The elements that a subscript at the start of `rest` selects, which is taken away.
    std::vector<std::string> subscripted(std::vector<std::string> values, const std::string& name,
                                         std::string_view& rest) const {
        if (!rest.starts_with('['))
            return name == "@" || name == "*" || values.empty() ? values : std::vector{values.front()};
        const std::string_view index = rest.substr(1, closing_bracket(rest) - 1);
        rest.remove_prefix(std::min(index.size() + 2, rest.size()));
        if (index == "@" || index == "*" || (values.size() == 1 && has_gap(values.front()))) return values;
        const std::string text = calculated(index);
        const std::optional<unsigned long long> position = to_unsigned(text);
        if (!position) return {gap_from(text)};
        return *position < values.size() ? std::vector{values[*position]} : std::vector<std::string>{};
    }

    void expand_braces(std::string_view inner, const char* dollar) {
        const bool counts = inner.size() > 1 && inner.front() == '#';
        std::string_view rest = inner.substr(counts ? 1 : 0);
        const std::string name(rest.substr(0, rest.find_first_of("@*#") == 0 ? 1 : name_length(rest)));
        rest.remove_prefix(name.size());
        const bool is_list = name == "@" || rest.starts_with("[@]") || rest.starts_with("[*]");
        const bool stay_apart = name == "@" || rest.starts_with("[@]");
        const std::vector<std::string> values =
            subscripted(context_.values_of(name == "*" ? "@" : name, dollar), name, rest);
        const std::string value = join(values, " ");
        if (counts)
            return add(has_gap(value) ? gap_from(value) : std::to_string(is_list ? values.size() : value.size()));
        if (rest.empty()) return add_values(values, stay_apart);
        add_values({operated(name, values, rest)});
    }

    std::string operated(const std::string& name, const std::vector<std::string>& values,
                         std::string_view operation) const {
        const std::string value = join(values, " ");
        const bool has_colon = operation.starts_with(':');
        const std::size_t sign = has_colon ? 1 : 0;
        const auto operand = [&](std::size_t start) {
            return expand_value(operation.substr(start), context_, depth_ + 1);
        };
        if (operation.find_first_of("#%") == 0) {
            const bool longest = operation.size() > 1 && operation[1] == operation[0];
            return without_match(value, operand(longest ? 2 : 1), operation[0] == '#', longest);
        }
        if (operation.find_first_of("-=+?", sign) != sign) return gap_from(value);
        // A script's default is what it runs with, unless its submitter steps in.
        const bool lacks = values.empty() || (has_colon && value.empty()) || context_.is_from_outside(name);
        if (operation[sign] == '+') return lacks ? "" : operand(sign + 1);
        if (!lacks || operation[sign] == '?') return value;
        std::string fallback = operand(sign + 1);
        if (operation[sign] == '=') context_.assign(name, fallback);
        return fallback;
    }

    std::string_view rest_;
    Quoting quoting_;
    const ExpansionContext& context_;
    int depth_;
    bool in_quotes_ = false;
    std::optional<std::string> word_;
    std::vector<std::string> words_;
    std::size_t size_ = 0;
};

}  // namespace

std::vector<std::string> expand_text(std::string_view text, Quoting quoting, const ExpansionContext& context,
                                     int depth) {
    return depth > deepest_expansion ? std::vector{gap("")} : Expander(text, quoting, context, depth).words();
}

}  // namespace stepcheck
