// What the tables of ranks have in common.

#pragma once

#include <string>
#include <vector>

#include "base/format.h"
#include "base/lists.h"
#include "base/output.h"
#include "base/text.h"
#include "derive/run.h"

namespace stepcheck {

using Row = std::vector<Span>;

/// Lists that are too long for a cell get a letter, and are spelled out under the table.
class Footnotes {
public:
    std::string cell(const std::string& list, std::size_t longest = 15) {
        if (list.size() <= longest) return list;
        if (!has(lists_, list)) lists_.push_back(list);
        return mark(std::find(lists_.begin(), lists_.end(), list) - lists_.begin());
    }

    void write(Output& out) const {
        for (std::size_t i = 0; i < lists_.size(); ++i) {
            out.paragraph({{mark(static_cast<long>(i)) + " ", Style::dim}}, replace_all(lists_[i], ",", ", "), 4);
        }
    }

private:
    static std::string mark(long index) {
        return index < 26 ? strfmt("({:c})", 'a' + index) : strfmt("({})", index + 1);
    }
    std::vector<std::string> lists_;
};

/// Numbers in their own order, with rising runs folded.
std::string ordered_ranges(const std::vector<int>& numbers);

/// How a rank lies to the GPUs that it uses.
Span distance_cell(const NodeClass& node, int i);

}  // namespace stepcheck
