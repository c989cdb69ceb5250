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
    const auto digits = std::count_if(word.begin(), word.end(), [](char c) { return c >= '0' && c <= '9'; });
    return word.size() >= shortest && any(stems, [&](std::string_view stem) { return word.starts_with(stem); }) &&
           (any(word, is_capital) || digits > 8);
}

/// Stricter than names_a_secret, for forms that prose has too: "api_key: x" is a secret, and "KeyError: x" is none.
bool ends_in_secret(std::string_view name) {
    static const std::vector<std::string_view> endings{"token",  "_key",     "-key",  "apikey",
                                                       "secret", "password", "passwd"};
    const std::string lower = to_lower(name);
    return any(endings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

/// The value in "name: value", "name = value", {"name": "value"} or ['--name', 'value'], whose quotes may be escaped.
SecretSpan field_value(std::string_view text, std::size_t name_end, bool is_option) {
    const auto skip = [&](std::size_t from, std::string_view characters) {
        return std::min(text.find_first_not_of(characters, from), text.size());
    };
    const std::size_t sign = skip(skip(name_end, "\\\"'"), " \t");
    if (sign == text.size() || !contains(is_option ? "=:," : "=:", text.substr(sign, 1))) return {};
    const SecretSpan value = value_at(text, skip(skip(sign + 1, " \t"), "\\"), " \t\n,}]");
    return {value.start, value.end - (value.end > value.start && text[value.end - 1] == '\\' ? 1 : 0)};
}

/// The secret that the word from `start` to `end` is, or announces.
SecretSpan secret_from(std::string_view text, std::size_t start, std::size_t end) {
    const std::string_view word = text.substr(start, end - start);
    const std::string_view rest = text.substr(end);
    const char before = start == 0 ? ' ' : text[start - 1];
    const std::size_t next = text.find_first_not_of(" \t", end);
    const bool is_spaced = next != end && next != std::string_view::npos;
    if (rest.starts_with("://")) return user_of_url(text, end + 3);
    if (before == '/')
        return rest.starts_with('=') && ends_in_secret(word) ? value_at(text, end + 1, " \t\n") : SecretSpan{};
    if (has_form_of_token(word)) return {start, first_of(text, " \t\n\"',)&", end)};
    if (is_spaced && (word == "Bearer" || (word == "Basic" && contains(text.substr(0, start), "uthorization"))))
        return value_at(text, next, " \t\n\"'");
    if (rest.starts_with('=') && names_a_secret(word))
        return value_at(text, end + 1, before == '?' || before == '&' ? " \t\n\"'&" : " \t\n");
    const bool is_option = word.starts_with('-');
    if (is_option && is_spaced && !text.substr(next).starts_with("--") && names_a_secret(word))
        return value_at(text, next, " \t\n");
    return ends_in_secret(word) || (is_option && names_a_secret(word)) ? field_value(text, end, is_option)
                                                                       : SecretSpan{};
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
