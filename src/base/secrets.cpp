#include "base/secrets.h"

#include <cctype>

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

/// Where a secret lies in a text. Both ends are equal where there is none.
struct SecretSpan {
    std::size_t start = 0;
    std::size_t end = 0;
};

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; }

std::size_t first_of(std::string_view text, std::string_view characters, std::size_t from) {
    return std::min(text.find_first_of(characters, from), text.size());
}

/// A quoted value without its quotes, or else all up to one of `ends`.
SecretSpan value_at(std::string_view text, std::size_t start, std::string_view ends) {
    if (start >= text.size()) return {};
    if (text[start] != '"' && text[start] != '\'') return {start, first_of(text, ends, start)};
    return {start + 1, first_of(text, text.substr(start, 1), start + 1)};
}

/// What stands between "://" and "@". A password may hold an @ or a slash that nobody escaped.
SecretSpan user_of_url(std::string_view text, std::size_t start) {
    const std::string_view url = text.substr(start, first_of(text, " \t\n\"'", start) - start);
    const std::size_t first = url.find('@');
    if (first == std::string_view::npos) return {};
    const std::size_t colon = url.find(':');
    const std::size_t slash = url.find('/');
    if (slash < first && (slash < colon || to_int(url.substr(colon + 1, slash - colon - 1)))) return {};  // A path.
    return {start, start + (colon < first ? url.rfind('@') : first)};
}

bool has_form_of_token(std::string_view word) {
    static const std::vector<std::string_view> stems{"hf_", "ghp_", "gho_",  "ghs_", "github_pat_", "glpat-",
                                                     "sk-", "AKIA", "xoxb-", "eyJ",  "wandb_v1_"};
    constexpr std::size_t shortest = 20;
    const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
    return word.size() >= shortest && any(stems, [&](std::string_view stem) { return word.starts_with(stem); }) &&
           any(word, is_capital);
}

/// The secret that the word from `start` to `end` is, or announces.
SecretSpan secret_from(std::string_view text, std::size_t start, std::size_t end) {
    const std::string_view word = text.substr(start, end - start);
    const std::string_view rest = text.substr(end);
    const char before = start == 0 ? ' ' : text[start - 1];
    if (rest.starts_with("://")) return user_of_url(text, end + 3);
    if (before == '/') return {};
    if (has_form_of_token(word)) return {start, first_of(text, " \t\n\"',)&", end)};
    if (word == "Bearer" && rest.starts_with(' ')) return value_at(text, end + 1, " \t\n\"'");
    if (rest.starts_with('=') && names_a_secret(word))
        return value_at(text, end + 1, before == '?' || before == '&' ? " \t\n\"'&" : " \t\n");
    if (word.starts_with('-') && rest.starts_with(' ') && !rest.starts_with(" --") && names_a_secret(word))
        return value_at(text, text.find_first_not_of(' ', end), " \t\n");
    // Python prints a command as ['--token', 'x'], and settings as {'token': 'x'}.
    const bool is_quoted = (before == '"' || before == '\'') && rest.size() > 3 && rest[0] == before;
    if (is_quoted && rest[1] == (word.starts_with('-') ? ',' : ':') && names_a_secret(word))
        return value_at(text, text.find_first_not_of(' ', end + 2), " \t\n,}]");
    return {};
}

}  // namespace

bool names_a_secret(std::string_view name) {
    static const std::vector<std::string_view> words{"token", "key", "secret", "pass", "jwt", "auth", "cred", "cookie"};
    const std::string lower = to_lower(name);
    return any(words, [&](std::string_view word) { return contains(lower, word); });
}

std::string without_secrets(std::string_view text) {
    std::string masked;
    std::size_t copied = 0;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::find_if_not(text.begin() + start, text.end(), is_name_character) - text.begin();
        const SecretSpan secret = end == start ? SecretSpan{} : secret_from(text, start, end);
        if (secret.end > secret.start) {
            masked.append(text.substr(copied, secret.start - copied)).append("***");
            copied = secret.end;
        }
        start = std::max({start + 1, end, copied});
    }
    return masked.append(text.substr(copied));
}

}  // namespace stepcheck
