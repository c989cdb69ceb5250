#include "probe/software/locales.h"

#include <array>
#include <clocale>

namespace stepcheck {
namespace {

struct LocaleCategory {
    const char* name;
    int mask;
};

constexpr std::array<LocaleCategory, 12> locale_categories{{
    {"LC_CTYPE", LC_CTYPE_MASK},
    {"LC_NUMERIC", LC_NUMERIC_MASK},
    {"LC_TIME", LC_TIME_MASK},
    {"LC_COLLATE", LC_COLLATE_MASK},
    {"LC_MONETARY", LC_MONETARY_MASK},
    {"LC_MESSAGES", LC_MESSAGES_MASK},
    {"LC_PAPER", LC_PAPER_MASK},
    {"LC_NAME", LC_NAME_MASK},
    {"LC_ADDRESS", LC_ADDRESS_MASK},
    {"LC_TELEPHONE", LC_TELEPHONE_MASK},
    {"LC_MEASUREMENT", LC_MEASUREMENT_MASK},
    {"LC_IDENTIFICATION", LC_IDENTIFICATION_MASK},
}};

bool host_has_locale(int mask, const std::string& name) {
    const locale_t locale = ::newlocale(mask, name.c_str(), nullptr);
    if (locale != nullptr) ::freelocale(locale);
    return locale != nullptr;
}

/// An empty variable counts as unset.
std::string deciding_variable(const Environment& environment, const char* category) {
    for (const char* const variable : {"LC_ALL", category, "LANG"}) {
        if (!environment.text(variable).empty()) return variable;
    }
    return "";
}

std::string replacement_locale(const Environment& environment, const std::string& variable) {
    const std::string language = environment.text("LANG");
    const bool language_serves = contains(to_lower(language), "utf") && host_has_locale(LC_ALL_MASK, language);
    // Unsetting LC_ALL could uncover other bad settings.
    if (language_serves) return variable == "LC_ALL" ? language : "";
    for (const char* const name : {"C.UTF-8", "en_US.UTF-8"}) {
        if (host_has_locale(LC_ALL_MASK, name)) return name;
    }
    return "C";
}

}  // namespace

std::vector<BadLocale> find_bad_locales(const Environment& environment) {
    std::map<std::string, BadLocale> by_variable;
    for (const LocaleCategory& category : locale_categories) {
        const std::string variable = deciding_variable(environment, category.name);
        if (variable.empty() || host_has_locale(category.mask, environment.text(variable))) continue;
        by_variable[variable].categories.emplace_back(category.name);
    }
    std::vector<BadLocale> bad;
    bad.reserve(by_variable.size());
    for (const auto& [variable, entry] : by_variable) {
        bad.push_back(
            {variable, environment.text(variable), entry.categories, replacement_locale(environment, variable)});
    }
    return bad;
}

}  // namespace stepcheck
