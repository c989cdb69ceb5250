#include "base/output.h"

#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace stepcheck {
namespace {

constexpr std::size_t page_width = 100;
constexpr std::size_t flush_threshold = 65536;

const char* escape_code(Style style) {
    switch (style) {
        case Style::bold: return "1";
        case Style::dim: return "2";
        case Style::good: return "32";
        case Style::warning: return "1;33";
        case Style::error: return "1;31";
        case Style::plain: break;
    }
    return "0";
}

struct Column {
    std::size_t width = 0;  // Zero for a column that is left out.
    bool right_aligned = false;
};

std::vector<Span> aligned(const std::vector<Span>& cells, const std::vector<Column>& columns, std::size_t indent,
                          std::size_t spacing) {
    std::vector<Span> spans;
    std::size_t gap = indent;
    for (std::size_t i = 0; i < std::min(cells.size(), columns.size()); ++i) {
        if (columns[i].width == 0) continue;
        const std::size_t padding = columns[i].width - printable(cells[i].text).size();
        if (columns[i].right_aligned) gap += padding;
        if (!cells[i].text.empty()) {
            spans.push_back({std::string(std::exchange(gap, 0), ' ')});
            spans.push_back(cells[i]);
        }
        gap += (columns[i].right_aligned ? 0 : padding) + spacing;
    }
    return spans;
}

}  // namespace

void Output::line(std::string_view text, Style style) { line(std::vector<Span>{{std::string(text), style}}); }

void Output::line(const std::vector<Span>& spans) {
    for (const Span& span : spans) {
        if (colour_ && span.style != Style::plain) {
            buffer_ += strfmt("\033[{}m{}\033[0m", escape_code(span.style), printable(span.text));
        } else {
            buffer_ += printable(span.text);
        }
    }
    raw("\n");
}

void Output::paragraph(std::vector<Span> lead, std::string_view text, std::size_t hanging) {
    std::size_t used = 0;
    for (const Span& span : lead) used += span.text.size();
    lead.emplace_back();
    for (const std::string& word : split(text, ' ')) {
        const bool starts_line = lead.back().text.empty();
        if (!starts_line && used + 1 + word.size() > page_width) {
            line(lead);
            lead = {{std::string(hanging, ' ')}, {word}};
            used = hanging + word.size();
        } else {
            const std::string piece = starts_line ? word : " " + word;
            lead.back().text += piece;
            used += piece.size();
        }
    }
    line(lead);
}

void Output::table(const std::vector<std::string>& headings, const std::vector<std::vector<Span>>& rows,
                   std::size_t indent) {
    std::vector<Column> columns(headings.size());
    std::vector<Span> heading_row;
    for (std::size_t i = 0; i < headings.size(); ++i) {
        Column& column = columns[i];
        column.right_aligned = headings[i].starts_with('>');
        heading_row.push_back({headings[i].substr(column.right_aligned ? 1 : 0), Style::bold});
        for (const std::vector<Span>& row : rows) {
            if (i < row.size()) column.width = std::max(column.width, printable(row[i].text).size());
        }
        if (column.width > 0) column.width = std::max(column.width, printable(heading_row.back().text).size());
    }
    std::size_t width = indent;
    for (const Column& column : columns) width += column.width > 0 ? column.width + 2 : 0;
    const std::size_t spacing = width - 2 > page_width ? 1 : 2;
    line(aligned(heading_row, columns, indent, spacing));
    for (const std::vector<Span>& row : rows) line(aligned(row, columns, indent, spacing));
}

void Output::raw(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= flush_threshold) flush();
}

void Output::flush() {
    if (drain_) drain_(std::exchange(buffer_, ""));
}

}  // namespace stepcheck
