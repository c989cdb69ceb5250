#include <span>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "lint/shell/conditions.h"
#include "lint/shell/expansion.h"
#include "lint/shell/shell.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"

namespace stepcheck {
namespace {

bool is_clause(const Syntax& node) { return node.type == "elif_clause" || node.type == "else_clause"; }

void collect_of_type(const Syntax& node, std::string_view type, std::vector<const Syntax*>& found) {
    for (const Syntax& child : node.children) {
        if (child.type == type) found.push_back(&child);
        if (child.type == "heredoc_redirect") collect_of_type(child, type, found);
    }
}

}  // namespace

Truth Shell::run(const Syntax& node) {
    if (flow_ != Flow::on || !node.is_named || node.type == "comment") return std::nullopt;
    if (depth_ > 2 * deepest_syntax) throw InputError("its functions or scripts call each other without end");
    spend(100);
    const int outer_line = line_;
    if (place_of(node.text)) line_ = node.line;
    ++depth_;
    const Truth truth = dispatch(node);
    --depth_;
    line_ = outer_line;
    return truth;
}

Truth Shell::dispatch(const Syntax& node) {
    const std::string_view type = node.type;
    if (type == "command") return run_command(node);
    if (type == "list") return run_list(node);
    if (type == "redirected_statement") return run_redirected(node);
    if (type == "negated_command") return negated(run_all(node.children));
    if (node.text.starts_with("((") && (type == "test_command" || type == "compound_statement")) {
        const std::optional<int> value = to_int(expand_value("$" + std::string(node.text), context_));
        forget_assigned(node.text);
        return value ? Truth(*value != 0) : std::nullopt;
    }
    if (type == "test_command") {
        // Nothing is split between double brackets, so an empty value is still a word.
        const std::vector<std::string> words = expand_text(node.text, Quoting::words, context_);
        return words.size() > 2 ? evaluate_test(std::span(words).subspan(1, words.size() - 2)) : std::nullopt;
    }
    if (type == "variable_assignment") {
        assign(node, false);
    } else if (type == "declaration_command" || type == "unset_command") {
        declare(node);
    } else if (type == "function_definition") {
        if (node.child("name") != nullptr) functions_[std::string(node.child("name")->text)] = node.child("body");
    } else if (type == "if_statement") {
        const auto clauses = std::ranges::find_if(node.children, is_clause);
        run_clauses({node.children.begin(), clauses}, {clauses, node.children.end()});
    } else if (type == "case_statement") {
        run_case(node);
    } else if (type == "for_statement" || type == "while_statement" || type == "c_style_for_statement") {
        run_for(node);
    } else if (type == "subshell" || type == "pipeline") {
        variables_.attempt([&] { run_all(node.children); });
        flow_ = Flow::on;
    } else if (type == "program" || type == "compound_statement" || type == "do_group" ||
               type == "variable_assignments" || type == "ERROR") {
        return run_all(node.children);
    }
    return std::nullopt;
}

Truth Shell::run_all(std::span<const Syntax> nodes) {
    Truth truth;
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
        if (!node->is_named || node->type == "comment") continue;
        const bool was_in_background = is_in_background_;
        is_in_background_ = was_in_background || (node + 1 != nodes.end() && node[1].type == "&");
        truth = run(*node);
        is_in_background_ = was_in_background;
    }
    return truth;
}

/// A branch that exits has no say in what comes after.
void Shell::run_any(const std::vector<Branch>& branches) {
    std::vector<Variables::Changes> outcomes;
    Flow mildest = Flow::exits;
    uncertainty_ += branches.size() > 1 ? 1 : 0;
    for (const Branch& branch : branches) {
        Variables::Changes changes = variables_.attempt(branch);
        spend(20 * changes.size());
        if (flow_ != Flow::exits) outcomes.push_back(std::move(changes));
        mildest = std::min(mildest, std::exchange(flow_, Flow::on));
    }
    uncertainty_ -= branches.size() > 1 ? 1 : 0;
    variables_.merge(outcomes);
    flow_ = mildest;
}

void Shell::run_if(Truth condition, const Branch& then, const Branch& otherwise) {
    if (flow_ != Flow::on) return;
    if (!condition) return run_any({then, otherwise});
    (*condition ? then : otherwise)();
}

Truth Shell::run_list(const Syntax& node) {
    const auto joint =
        std::ranges::find_if(node.children, [](const Syntax& one) { return one.type == "&&" || one.type == "||"; });
    if (joint == node.children.end()) return run_all(node.children);
    const bool is_and = joint->type == "&&";
    const Truth left = run_all({node.children.begin(), joint});
    Truth right;
    // A command is taken to succeed. Only a test can go either way.
    const bool is_test =
        contains(node.text.substr(0, joint->text.data() - node.text.data()), "[ ") || node.text.starts_with("test ");
    const Truth goes_on = left || is_test ? left : Truth(true);
    run_if(
        is_and ? goes_on : negated(goes_on),
        [&] {
            right = run_all({joint + 1, node.children.end()});
        },
        [] {});
    return is_and ? negated(either(negated(left), negated(right))) : either(left, right);
}

/// `parts` has a condition and what follows its "then".
void Shell::run_clauses(std::span<const Syntax> parts, std::span<const Syntax> later) {
    if (++depth_ > 2 * deepest_syntax) throw InputError("an 'if' has too many branches");
    const auto then = std::ranges::find(parts, "then", &Syntax::type);
    const Truth condition = run_all({parts.begin(), then});
    run_if(
        condition,
        [&] {
            run_all({then, parts.end()});
        },
        [&] {
            if (!later.empty() && is_clause(later.front())) run_clauses(later.front().children, later.subspan(1));
        });
    --depth_;
}

void Shell::run_case(const Syntax& node) {
    const std::string value =
        node.child("value") != nullptr ? expand_value(node.child("value")->text, context_) : gap("");
    std::vector<Branch> branches;
    Truth has_matched = false;
    for (const Syntax& item : node.children) {
        if (item.type != "case_item" || has_matched == true) continue;
        Truth fits = false;
        for (const Syntax& part : item.children) {
            if (part.field == "value") fits = either(fits, fits_pattern(value, expand_value(part.text, context_)));
        }
        if (fits != false) branches.emplace_back([this, &item] { run_all(item.children); });
        has_matched = either(has_matched, fits);
    }
    if (has_matched != true) branches.emplace_back([] {});
    run_any(branches);
}

/// A loop over a few known words is followed in full. Any other is followed once, without what it changes from turn to
/// turn.
void Shell::run_for(const Syntax& node) {
    constexpr std::size_t most_turns = 8;
    const Syntax* const body = node.child("body");
    const Syntax* const variable = node.child("variable");
    if (body == nullptr) return;
    std::vector<std::string> values;
    for (const Syntax& part : node.children) {
        if (part.field == "value") append(values, texts_of(words_of(part)));
    }
    const auto turn = [&] {
        run(*body);
        if (flow_ == Flow::leaves_loop) flow_ = Flow::on;
    };
    const bool is_known = variable != nullptr && !values.empty() && values.size() <= most_turns &&
                          join(values, "").find_first_of("\x01*?{") == std::string::npos;
    if (is_known) {
        for (const std::string& value : values) {
            variables_.set(std::string(variable->text), {value}, line_);
            turn();
        }
        return;
    }
    if (variable != nullptr) variables_.set(std::string(variable->text), {gap(variable->text)}, line_);
    forget_assigned(node.text.substr(0, body->text.data() - node.text.data()));
    run_any({turn, [] {}});
}

/// Notes what the script writes to a file, which may be a wrapper for a later step.
Truth Shell::run_redirected(const Syntax& node) {
    std::vector<const Syntax*> files;
    std::vector<const Syntax*> documents;
    collect_of_type(node, "file_redirect", files);
    collect_of_type(node, "heredoc_redirect", documents);
    // The grammar takes the words after a redirection for more of its targets.
    std::vector<Syntax> more_words;
    for (const Syntax* const file : files) {
        const auto targets = filtered(file->children, [](const Syntax& part) { return part.field == "destination"; });
        if (targets.size() > 1) more_words.insert(more_words.end(), targets.begin() + 1, targets.end());
    }
    const Syntax* const body = node.child("body");
    printed_ = gap("");
    const Truth truth = body == nullptr           ? std::nullopt
                        : body->type == "command" ? run_command(*body, more_words)
                                                  : run(*body);
    for (const Syntax* const document : documents) {
        const Syntax* const start = find_by(document->children, &Syntax::type, "heredoc_start");
        const Syntax* const text = find_by(document->children, &Syntax::type, "heredoc_body");
        if (start == nullptr || text == nullptr || body == nullptr || !body->text.starts_with("cat")) continue;
        const bool is_quoted = start->text.find_first_of("'\"\\") != std::string::npos;
        spend(text->text.size());
        printed_ =
            is_quoted ? std::string(text->text) : join(expand_text(text->text, Quoting::here_document, context_), "");
    }
    const std::string text = printed_;
    for (const Syntax* const file : files) {
        if (!file->text.starts_with('>') || file->text.starts_with(">&") || file->child("destination") == nullptr)
            continue;
        std::string& content = written_[base_name(expand_value(file->child("destination")->text, context_))];
        spend(text.size());
        content = (file->text.starts_with(">>") ? std::move(content) : "") + text + "\n";
    }
    return truth;
}

}  // namespace stepcheck
