#include "snapshot/mask.h"

#include <cctype>

#include "base/secrets.h"

namespace stepcheck {
namespace {

constexpr std::string_view home_placeholder = "/home/USER";
constexpr std::string_view name_placeholder = "USER";
constexpr std::string_view home_name_placeholder = "USERDIR";

/// Such a name tells nobody who the user is, and the checks read meaning into it.
bool is_common_word(const std::string& word) {
    static const std::vector<std::string> words{"amd",  "bin", "cray",  "default", "gpu",  "hip",
                                                "home", "lib", "login", "mpi",     "node", "opt",
                                                "rocm", "tmp", "torch", "usr",     "ray",  "slurm"};
    return has(words, word);
}

bool is_letter_at(std::string_view text, std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

bool stands_whole(std::string_view text, std::size_t at, std::string_view word) {
    return text.substr(at).starts_with(word) && !is_letter_at(text, at - 1) && !is_letter_at(text, at + word.size());
}

void replace_whole(std::string& text, const std::string& from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
        if (!stands_whole(text, at, from)) continue;
        text.replace(at, from.size(), to);
        at += to.size() - 1;
    }
}

/// The same for a name that counts only where it is a whole step of a path.
void replace_directory(std::string& text, const std::string& name, std::string_view to) {
    for (std::size_t at = text.find("/" + name); at != std::string::npos; at = text.find("/" + name, at + 1)) {
        const std::size_t end = at + 1 + name.size();
        if (end == text.size() || !(is_letter_at(text, end) || contains("._-", text.substr(end, 1))))
            text.replace(at + 1, name.size(), to);
    }
}

/// Whether the USER at `at` is a word of its own right, as in $USER, MIOPEN_USER_DB_PATH and USER-OMP.
bool is_no_placeholder(std::string_view text, std::size_t at) {
    const auto is_capital_at = [&](std::size_t i) { return i < text.size() && text[i] >= 'A' && text[i] <= 'Z'; };
    const auto is_joint_at = [&](std::size_t i) { return i < text.size() && (text[i] == '_' || text[i] == '-'); };
    const std::size_t end = at + name_placeholder.size();
    const std::string_view before = text.substr(0, at);
    return before.ends_with('$') || before.ends_with("${") || (is_joint_at(at - 1) && is_capital_at(at - 2)) ||
           (is_joint_at(end) && is_capital_at(end + 1) && is_capital_at(end + 2));
}

/// Follows a shell's quoting through a command, one character at a time.
class Quoting {
public:
    void pass(char c) {
        const bool was_escaped = std::exchange(escaped_, false);
        const char last = std::exchange(last_, was_escaped ? '\0' : c);
        std::string& open = levels_.back();
        if (was_escaped) return;
        if (c == '\\' && open != "'") {
            escaped_ = true;
        } else if (open.ends_with('\'')) {
            if (c == '\'') open.clear();
        } else if (c == '(' && last == '$') {
            levels_.emplace_back();
        } else if (c == '"') {
            open = open.empty() ? "\"" : "";
        } else if (c == '\'' && open.empty()) {
            open = last == '$' ? "$'" : "'";
        } else if (c == ')' && open.empty() && levels_.size() > 1) {
            levels_.pop_back();
        }
    }

    /// What expands to a variable's value at this point, as a part of one word.
    std::string expansion(const std::string& variable) const {
        const std::string& open = levels_.back();
        if (open == "\"") return variable.starts_with('{') ? "$" + variable : "${" + variable + "}";
        return (open.empty() ? "" : "'") + ("\"$" + variable + "\"") + open;
    }

private:
    std::vector<std::string> levels_{""};  // The open quote of each command, with one more for each $( ).
    bool escaped_ = false;
    char last_ = '\0';
};

}  // namespace

Mask::Mask(const Owner& owner) : names_(sorted_set(owner.names)) {
    std::erase_if(names_, is_common_word);
    // A real home that holds the name is masked by that, and can then still be told from the link to it.
    const bool is_named = any(names_, [&](const std::string& name) { return owner.real_home.ends_with("/" + name); });
    for (const std::string& home : {owner.home, is_named ? "" : owner.real_home}) {
        // Some service accounts have a system directory for a home.
        if (home.starts_with('/') && !is_common_word(home.substr(1))) homes_.push_back(home);
    }
    const std::string last = base_name(owner.home);
    if (last.size() > 2 && !has(names_, last) && !is_common_word(last)) home_name_ = last;
    if (homes_.size() == 2 && homes_[0].size() < homes_[1].size()) std::swap(homes_[0], homes_[1]);
}

void Mask::apply(std::string& text) const {
    text = without_secrets(text);
    for (const std::string& home : homes_) replace_whole(text, home, home_placeholder);
    for (const std::string& name : names_) {
        // A name such as "pe" or "12" is also a part of many versions and library names.
        const bool is_distinct =
            name.size() > 2 && any(name, [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; });
        if (is_distinct) {
            replace_whole(text, name, name_placeholder);
        } else {
            replace_directory(text, name, name_placeholder);
        }
    }
    if (!home_name_.empty()) replace_directory(text, home_name_, home_name_placeholder);
}

/// Goes through every member, so that one which is added later cannot be forgotten.
template <class T>
void Mask::apply_to_members(T& value) const {
    if constexpr (std::is_same_v<T, std::string>) {
        // A member that is just the name is one of our own words, such as a site or a module, by coincidence.
        if (!has(names_, value)) apply(value);
    } else if constexpr (Record<T>) {
        std::apply([&](auto&... members) { (this->apply_to_members(members), ...); }, value.members());
    } else if constexpr (requires { value.has_value(); }) {
        if (value) apply_to_members(*value);
        if constexpr (requires { value.error(); }) {
            if (!value) apply(value.error().reason);
        }
    } else if constexpr (std::is_same_v<T, Environment>) {
        for (auto& entry : value) apply(entry.second);
    } else if constexpr (requires { typename T::mapped_type; }) {
        for (auto& entry : value) apply_to_members(entry.second);
    } else if constexpr (requires { value.emplace_back(); }) {
        for (auto& element : value) apply_to_members(element);
    }
}

void Mask::apply(Snapshot& snapshot) const {
    // The address of a helpdesk is the site's, and may look like a name or a secret.
    std::string helpdesk = std::move(snapshot.site.helpdesk);
    apply_to_members(snapshot);
    snapshot.site.helpdesk = std::move(helpdesk);
    for (Host& host : snapshot.hosts) apply(host.name);
}

std::string with_owner_variables(const std::string& commands) {
    std::string result;
    Quoting quoting;
    for (std::size_t at = 0; at < commands.size();) {
        const bool follows_escape = at >= 4 && commands.compare(at - 4, 2, "\\x") == 0;
        if (follows_escape ? stands_whole(commands.substr(at), 0, home_placeholder)
                           : stands_whole(commands, at, home_placeholder)) {
            result += quoting.expansion("HOME");
            at += home_placeholder.size();
        } else if (stands_whole(commands, at, home_name_placeholder)) {
            result += quoting.expansion("{HOME##*/}");
            at += home_name_placeholder.size();
        } else if (stands_whole(commands, at, name_placeholder) && !is_no_placeholder(commands, at)) {
            result += quoting.expansion("USER");
            at += name_placeholder.size();
        } else {
            if (commands[at] == '\n') quoting = {};  // A comment may hold an apostrophe.
            quoting.pass(commands[at]);
            result += commands[at++];
        }
    }
    return result;
}

}  // namespace stepcheck
