#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stepcheck {

struct Attribute {
    Attribute(std::string_view attribute_name, std::string text) : name(attribute_name), value(std::move(text)) {}
    Attribute(std::string_view attribute_name, int number) : Attribute(attribute_name, std::to_string(number)) {}

    std::string_view name;
    std::string value;  ///< Escaped when written. An attribute with an empty value is left out.
};

/// A piece of HTML or SVG, in ASCII. Text becomes one only by being escaped, so nothing in a snapshot can become a tag.
class Markup {
public:
    Markup() = default;
    Markup(const std::string& text);
    Markup(const char* text) : Markup(std::string(text)) {}
    /// For what is built into the program.
    static Markup trusted(std::string_view html);

    Markup& operator+=(const Markup& more);
    friend Markup operator+(Markup left, const Markup& right) { return std::move(left += right); }

    bool empty() const { return html_.empty(); }
    const std::string& html() const { return html_; }

private:
    std::string html_;
};

Markup element(std::string_view name, const std::vector<Attribute>& attributes, const Markup& content = {});

}  // namespace stepcheck
