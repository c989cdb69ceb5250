#include <algorithm>
#include <span>
#include <utility>

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "lint/shell/arithmetic.h"
#include "lint/shell/conditions.h"
#include "lint/shell/expansion.h"
#include "lint/shell/shell.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"

namespace stepcheck {
namespace {

/// What the few programs that scripts calculate with would print. `input` comes through a pipe.
std::string printed_by(const std::vector<std::string>& words, const std::string& input) {
    const std::string name = base_name(words.front());
    const std::vector<std::string> arguments(words.begin() + 1, words.end());
    const std::string line =
        join(filtered(arguments, [](const std::string& word) { return word != "-n" && word != "-e"; }), " ");
    if (name == "echo") return line;
    if (name == "pwd") return gap(input == gap(spooled_directory) ? spooled_directory : "PWD");
    if (name == "expr" || name == "bc") {
        const std::string& formula = name == "bc" ? input : line;
        const auto value = evaluate_arithmetic(formula, [](const std::string& /*name*/) { return ""; });
        return value && (name == "expr" || arguments.empty()) ? std::to_string(*value) : gap_from(formula);
    }
    const bool keeps_place = name == "realpath" || name == "readlink" || name == "cd";
    if ((name == "dirname" || keeps_place) && contains(line, gap(spooled_directory))) return gap(spooled_directory);
    if ((name == "dirname" || keeps_place) && contains(line, gap(spooled_script)))
        return gap(keeps_place ? spooled_script : spooled_directory);
    return gap("");
}

}  // namespace

void Shell::assign(const Syntax& assignment, bool exports) {
    const Syntax* const target = assignment.child("name");
    const Syntax* const value = assignment.child("value");
    if (target == nullptr) return;
    const std::string name(target->text.substr(0, target->text.find('[')));
    std::vector<std::string> values;
    if (value != nullptr && value->type == "array") {
        for (const Syntax& element : value->children) {
            if (element.is_named && element.type != "comment") append(values, texts_of(words_of(element)));
        }
    } else {
        values = {value != nullptr ? expand_value(value->text, context_) : ""};
    }
    if (find_by(assignment.children, &Syntax::type, "+=") != nullptr) {
        const std::vector<std::string> before = values_of(name, nullptr);
        values = value != nullptr && value->type == "array" ? flattened<std::string>({before, values})
                                                            : std::vector{join(before, "") + values.front()};
    }
    if (target->type == "subscript" || any(values, [](const std::string& one) { return one.starts_with('['); }))
        values = {gap(name)};
    // A message should name the variable, and not the command that gave its value.
    for (std::string& one : values) one = replace_all(std::move(one), gap(""), gap(name));
    variables_.set(name, std::move(values), line_, exports);
}

void Shell::declare(const Syntax& node) {
    const std::string_view command = node.children.front().text;
    const bool exports = command == "export" || find_by(node.children, &Syntax::text, "-x") != nullptr;
    for (const Syntax& part : node.children) {
        if (!part.is_named || part.text.starts_with('-')) continue;
        const bool is_assignment = part.type == "variable_assignment";
        const std::string text = is_assignment ? std::string(part.text) : expand_value(part.text, context_);
        const std::string name = text.substr(0, text.find_first_of("+=["));
        const Variable* const before = variables_.find(name);
        if (command == "local" && !locals_.empty())
            locals_.back().try_emplace(name, before != nullptr ? std::optional(*before) : std::nullopt);
        if (is_assignment) {
            assign(part, exports);
        } else if (command == "unset") {
            variables_.set(name, {}, line_);
        } else if (contains(text, "=")) {
            variables_.set(name, {text.substr(text.find('=') + 1)}, line_, exports);
        } else if (exports && before != nullptr) {
            variables_.set(name, before->values, before->line, true);
        }
    }
}

void Shell::forget_assigned(std::string_view arithmetic) {
    std::string name;
    for (std::size_t at = 0; at < arithmetic.size(); ++at) {
        const auto c = static_cast<unsigned char>(arithmetic[at]);
        if (std::isalnum(c) != 0 || c == '_') {
            name += arithmetic[at];
            continue;
        }
        const std::string_view rest = name.empty() ? "" : trim(arithmetic.substr(at));
        const bool changes = rest.starts_with("++") || rest.starts_with("--") ||
                             (rest.starts_with('=') && !rest.starts_with("==")) ||
                             (rest.find_first_of("+-*/%") == 0 && rest.substr(1).starts_with('='));
        if (changes) variables_.set(name, {gap(name)}, line_);
        name.clear();
    }
}

Truth Shell::run_command(const Syntax& node, std::span<const Syntax> more_words) {
    Call call;
    for (const Syntax& part : node.children) {
        if (part.field == "name" || part.field == "argument") append(call, words_of(part));
    }
    for (const Syntax& part : more_words) append(call, words_of(part));
    if (node.text.starts_with("((")) forget_assigned(node.text);
    if (find_by(node.children, &Syntax::type, "variable_assignment") == nullptr) return run_call(std::move(call));
    Truth truth;
    variables_.attempt([&] {
        for (const Syntax& part : node.children) {
            if (part.type == "variable_assignment") assign(part, true);
        }
        truth = run_call(std::move(call));
    });
    return truth;
}

void Shell::call_function(const Syntax& body, const Call& call) {
    const auto outer = std::exchange(arguments_, texts_of({call.begin() + 1, call.end()}));
    locals_.emplace_back();
    depth_ += 20;
    run(body);
    depth_ -= 20;
    for (auto& [name, variable] : locals_.back()) variables_.restore(name, std::move(variable));
    locals_.pop_back();
    arguments_ = outer;
    if (flow_ != Flow::exits) flow_ = Flow::on;
}

bool Shell::run_builtin(const Call& call) {
    const std::string& name = call.front().text;
    const std::vector<std::string> arguments = texts_of({call.begin() + 1, call.end()});
    if (name == "exit" || name == "return" || name == "break" || name == "continue") {
        flow_ = name == "exit" ? Flow::exits : name == "return" ? Flow::returns : Flow::leaves_loop;
    } else if (name == "eval") {
        run(parsed(join(arguments, " ")).root);
    } else if (name == "shift" && arguments_) {
        const int count = arguments.empty() ? 1 : to_int(arguments.front()).value_or(1);
        arguments_->erase(arguments_->begin(), arguments_->begin() + std::clamp(count, 0, count_of(*arguments_)));
    } else if (name == "let") {
        forget_assigned(join(arguments, " "));
    } else if (name == "read" || name == "mapfile" || name == "readarray" || name == "getopts") {
        for (const std::string& variable : arguments) variables_.set(variable, {gap("")}, line_);
    } else if ((name == "source" || name == ".") && !arguments.empty()) {
        hooks_.on_command(call);
        const std::optional<std::string> text = file(arguments.front());
        if (text) call_function(parsed(*text).root, {call.begin() + 1, call.end()});
    } else {
        return false;
    }
    return true;
}

Truth Shell::run_call(Call call) {
    if (call.empty()) return std::nullopt;
    const std::string name = call.front().text;
    if (const auto function = functions_.find(name); function != functions_.end() && function->second != nullptr) {
        call_function(*function->second, call);
        return std::nullopt;
    }
    if (name == "true" || name == ":" || name == "false") return name != "false";
    if (name == "test") return evaluate_test(texts_of({call.begin() + 1, call.end()}));
    if (run_builtin(call)) return std::nullopt;
    const std::string printed = printed_by(texts_of(call), printed_);
    hooks_.on_command(call);
    printed_ = printed;
    if (name == "exec" && call.size() > 1) flow_ = Flow::exits;
    return std::nullopt;
}

}  // namespace stepcheck
