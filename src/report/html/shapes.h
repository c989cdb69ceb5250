#pragma once

#include <set>

#include "report/html/geometry.h"
#include "report/html/markup.h"

// The pieces of SVG that drawings are made of. Each `style` is a list of classes from data/html/page.css.

namespace stepcheck {

Markup rectangle(const Box& box, const std::string& style);
Markup text_at(int x, int baseline, const std::string& style, const std::string& text);
/// Text half way down a box, `indent` from its left edge.
Markup text_in(const Box& box, int indent, const std::string& style, const std::string& text);
Markup tooltip(const std::string& text);
/// From the right edge of one box to the left edge of another.
Markup curve(const Box& from, const Box& to, const std::string& style);

/// The frame around the GPUs from `first` down to `last`, with the package's number along its right side.
Markup package_frame(const Box& first, const Box& last, int package);

enum class Mark { own_core, shared_core, reserved_core, foreign_core, free_core };

/// Draws the marks that need explaining, and remembers which, so that the key holds only those.
class Marks {
public:
    Markup core(Mark mark, const Box& box, const std::string& style);
    Markup wire(Distance reach, const Box& from, const Box& to);
    Markup badge(int x, int y, int number, Severity severity);
    Markup key() const;

private:
    std::set<Mark> cores_;
    std::set<Distance> wires_;
    bool has_badges_ = false;
};

}  // namespace stepcheck
