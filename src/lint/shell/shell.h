#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lint/shell/conditions.h"
#include "lint/shell/expansion.h"
#include "lint/shell/syntax.h"
#include "lint/shell/values.h"
#include "lint/shell/variables.h"

namespace stepcheck {

/// Follows a script as bash would run it, and runs nothing. Where it cannot know which way the script goes, it goes all
/// ways.
class Shell {
public:
    struct Hooks {
        /// For each command that is not the shell's own, and for `source`.
        std::function<void(const Call&)> on_command;
        /// The text of a file beside the script.
        std::function<std::optional<std::string>(const std::string& path)> read_file;
    };

    Shell(const ParsedShell& script, Hooks hooks);

    /// Throws InputError for a script that takes too many steps to follow.
    void run_script();
    /// Runs other text in a new shell, as `bash -c` does. False if it is not bash that can be read.
    bool run_child(const std::string& text, std::vector<std::string> arguments);
    /// Runs `work` as one task of a step: in a new shell, where the variables of a task mean what they say.
    void as_task(const std::function<void()>& work);

    /// The text of a file that the script has written, or that lies beside it.
    std::optional<std::string> file(const std::string& path);

    Variables& variables() { return variables_; }
    /// In the job script, of the statement that is being followed.
    int line() const { return line_; }
    bool is_in_background() const { return is_in_background_; }
    /// Whether it is unknown if the script comes here.
    bool is_uncertain() const { return uncertainty_ > 0; }

private:
    using Branch = std::function<void()>;

    // Statements, in statements.cpp.
    Truth run(const Syntax& node);
    Truth dispatch(const Syntax& node);
    Truth run_all(std::span<const Syntax> nodes);
    void run_any(const std::vector<Branch>& branches);
    void run_if(Truth condition, const Branch& then, const Branch& otherwise);
    Truth run_list(const Syntax& node);
    void run_clauses(std::span<const Syntax> parts, std::span<const Syntax> later);
    void run_case(const Syntax& node);
    void run_for(const Syntax& node);
    Truth run_redirected(const Syntax& node);

    // Simple commands, in commands.cpp.
    void assign(const Syntax& assignment, bool exports);
    void declare(const Syntax& node);
    Truth run_command(const Syntax& node, std::span<const Syntax> more_words = {});
    Truth run_call(Call call);
    bool run_builtin(const Call& call);
    void call_function(const Syntax& body, const Call& call);
    void forget_assigned(std::string_view arithmetic);

    // Text, in shell.cpp.
    const ParsedShell& parsed(const std::string& text);
    Call words_of(const Syntax& node);
    std::optional<Stretch> place_of(std::string_view text) const;
    std::vector<std::string> values_of(const std::string& name, const char* dollar);
    std::string output_of(std::string_view command);
    void spend(std::size_t effort);

    const ParsedShell& script_;
    Hooks hooks_;
    ExpansionContext context_;
    Variables variables_;
    std::optional<std::vector<std::string>> arguments_;  // Unknown for the job script.
    std::map<std::string, const Syntax*> functions_;
    std::vector<Variables::Changes> locals_;
    std::map<std::string, std::string> written_;  // Files, by their last name.
    std::unordered_map<std::string, std::unique_ptr<const ParsedShell>> parsed_;
    std::string printed_;  // By the last command.
    enum class Flow { on, leaves_loop, returns, exits } flow_ = Flow::on;
    int line_ = 1;
    int depth_ = 0;
    int uncertainty_ = 0;
    bool is_task_ = false;
    bool is_in_background_ = false;
    std::size_t effort_ = 0;
};

}  // namespace stepcheck
