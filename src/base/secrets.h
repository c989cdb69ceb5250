#pragma once

#include <string>
#include <string_view>

namespace stepcheck {

/// Whether a variable or an option of that name may hold a password or a token.
bool names_a_secret(std::string_view name);

/// The text with *** for the user and password of a URL, for the value of a variable, option or field that
/// `names_a_secret`, and for words that have the form of a well-known service's token.
std::string without_secrets(std::string_view text);

}  // namespace stepcheck
