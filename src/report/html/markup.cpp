#include "report/html/markup.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {

Markup::Markup(const std::string& text) {
    for (const char c : join(mapped(split(text, '\n'), printable), "\n")) {
        switch (c) {
            case '&': html_ += "&amp;"; break;
            case '<': html_ += "&lt;"; break;
            case '>': html_ += "&gt;"; break;
            case '"': html_ += "&quot;"; break;
            default: html_ += c;
        }
    }
}

Markup Markup::trusted(std::string_view html) {
    Markup markup;
    markup.html_ = html;
    return markup;
}

Markup& Markup::operator+=(const Markup& more) {
    html_ += more.html_;
    return *this;
}

Markup element(std::string_view name, const std::vector<Attribute>& attributes, const Markup& content) {
    std::string opening(name);
    for (const Attribute& attribute : attributes) {
        if (!attribute.value.empty()) opening += strfmt(" {}=\"{}\"", attribute.name, Markup(attribute.value).html());
    }
    return Markup::trusted(strfmt("<{}>{}</{}>", opening, content.html(), name));
}

}  // namespace stepcheck
