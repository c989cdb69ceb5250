#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace stepcheck {

enum class Style { plain, bold, dim, good, warning, error };

struct Span {
    std::string text;
    Style style = Style::plain;
};

/// Text for a person. All but `raw` passes through `printable`, so foreign text cannot steer a terminal.
class Output {
public:
    /// Keeps what is written, for `text()`.
    Output() = default;
    /// Hands what is written to `drain`, whenever there is enough of it and on `flush`.
    Output(std::function<void(std::string_view)> drain, bool colour) : drain_(std::move(drain)), colour_(colour) {}

    void line(std::string_view text = "", Style style = Style::plain);
    void line(const std::vector<Span>& spans);
    /// Prose, broken at spaces to fit 100 columns. Later lines are indented by `hanging`. Not for commands to paste.
    void paragraph(std::vector<Span> lead, std::string_view text, std::size_t hanging);
    /// Rows in aligned columns under a bold heading. A column whose heading starts with '>' is aligned right.
    /// Columns with only empty cells are left out, and a table that would pass 100 columns is set closer.
    void table(const std::vector<std::string>& headings, const std::vector<std::vector<Span>>& rows,
               std::size_t indent = 0);
    /// Bytes that the caller has already made safe, such as JSON or HTML.
    void raw(std::string_view bytes);

    void flush();
    const std::string& text() const { return buffer_; }

private:
    std::function<void(std::string_view)> drain_;
    bool colour_ = false;
    std::string buffer_;
};

}  // namespace stepcheck
