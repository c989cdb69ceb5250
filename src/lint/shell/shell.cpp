#include "lint/shell/shell.h"

#include <functional>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "lint/shell/expansion.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"

namespace stepcheck {

Shell::Shell(const ParsedShell& script, Hooks hooks) : script_(script), hooks_(std::move(hooks)) {
    context_.values_of = [this](const std::string& name, const char* dollar) { return values_of(name, dollar); };
    context_.is_from_outside = [this](const std::string& name) {
        return values_of(name, nullptr) == std::vector{gap(name)} && variables_.find(name) == nullptr &&
               name != spooled_script;
    };
    context_.assign = [this](const std::string& name, const std::string& value) {
        variables_.set(name, {value}, line_);
    };
    context_.output_of = [this](std::string_view command) { return output_of(command); };
}

void Shell::spend(std::size_t effort) {
    constexpr std::size_t most_effort = 40'000'000;
    if ((effort_ += effort) > most_effort) throw InputError("its loops and functions take too many steps to follow");
}

void Shell::run_script() { run(script_.root); }

const ParsedShell& Shell::parsed(const std::string& text) {
    std::unique_ptr<const ParsedShell>& known = parsed_[text];
    spend(known ? text.size() : 20 * text.size() + 1000);
    if (!known) known = parse_shell(text + "\n");
    return *known;
}

bool Shell::run_child(const std::string& text, std::vector<std::string> arguments) {
    const ParsedShell& child = parsed(text);
    const auto outer = std::exchange(arguments_, std::move(arguments));
    variables_.in_child([&] { run(child.root); });
    arguments_ = outer;
    flow_ = Flow::on;
    return !child.error_line;
}

void Shell::as_task(const std::function<void()>& work) {
    const bool was_task = std::exchange(is_task_, true);
    const int uncertainty = std::exchange(uncertainty_, 0);
    spend(1000);
    variables_.in_child(work);
    is_task_ = was_task;
    uncertainty_ = uncertainty;
}

std::optional<std::string> Shell::file(const std::string& path) {
    if (std::optional<std::string> own = lookup(written_, base_name(path))) return own;
    return hooks_.read_file(replace_all(replace_all(path, gap("SLURM_SUBMIT_DIR"), "."), gap("PWD"), "."));
}

std::optional<Stretch> Shell::place_of(std::string_view text) const {
    const std::string& whole = script_.text;
    if (std::less()(text.data(), whole.data()) || std::less()(whole.data() + whole.size(), text.data()))
        return std::nullopt;
    const auto begin = static_cast<std::size_t>(text.data() - whole.data());
    return Stretch{begin, begin + text.size()};
}

Call Shell::words_of(const Syntax& node) {
    Call words =
        mapped(expand_text(node.text, Quoting::words, context_), [](const std::string& text) { return Word{text}; });
    spend(node.text.size());
    if (words.size() == 1) words.front().place = place_of(node.text);
    return words;
}

std::vector<std::string> Shell::values_of(const std::string& name, const char* dollar) {
    if (const Variable* const variable = variables_.find(name)) {
        for (const std::string& value : variable->values) spend(value.size() + 10);
        return variable->values;
    }
    if (name == "0" || name == spooled_script) return {gap(is_task_ || arguments_ ? "" : spooled_script)};
    if (arguments_ && name == "@") return *arguments_;
    if (arguments_ && name == "#") return {std::to_string(arguments_->size())};
    if (const std::optional<int> number = to_int(name); number > 0 && arguments_)
        return *number <= count_of(*arguments_) ? std::vector{(*arguments_)[*number - 1]} : std::vector<std::string>{};
    if (!is_task_ && (name == "SLURM_PROCID" || name == "SLURM_LOCALID" || name == "SLURM_NODEID")) {
        const std::optional<Stretch> place = dollar != nullptr ? place_of({dollar, 1}) : std::nullopt;
        const int line =
            place
                ? 1 + static_cast<int>(std::ranges::count(std::string_view(script_.text).substr(0, place->begin), '\n'))
                : line_;
        spend(place ? place->begin / 16 : 0);
        return {gap_of({name, line, place ? std::optional(place->begin) : std::nullopt})};
    }
    return {gap(name.find_first_of("@#?$!-") == 0 ? "ARGUMENTS" : name)};
}

std::string Shell::output_of(std::string_view command) {
    printed_ = gap("");
    variables_.attempt([&] { run(parsed(std::string(command)).root); });
    flow_ = Flow::on;
    return std::string(trim(printed_));
}

}  // namespace stepcheck
