#include "report/html/shapes.h"

#include "base/format.h"

namespace stepcheck {
namespace {

constexpr int package_margin = 3;
constexpr int package_title_width = 14;

struct Look {
    const char* style;
    const char* meaning;
};

Look look_of(Mark mark) {
    switch (mark) {
        case Mark::own_core: return {"own", "core of one rank (r3 is rank 3)"};
        case Mark::shared_core: return {"shared", "core that several ranks may use (x2 is two)"};
        case Mark::reserved_core: return {"reserved", "reserved core"};
        case Mark::foreign_core: return {"foreign", "core outside the job"};
        case Mark::free_core: break;
    }
    return {"free", "core without a rank"};
}

Look look_of(Distance reach) {
    switch (reach) {
        case Distance::nearest: return {"nearest", "nearest GPU"};
        case Distance::other_l3: return {"other-l3", "GPU of another L3 group"};
        case Distance::far: return {"far", "GPU in another NUMA domain"};
        case Distance::unbound: break;
    }
    return {"unjudged", "GPU at no fixed distance"};
}

Markup core_shape(Mark mark, const Box& box, const std::string& style) {
    Markup shape = rectangle(box, std::string(trim(strfmt("core {} {}", look_of(mark).style, style))));
    if (mark == Mark::reserved_core) {
        const std::string path = strfmt("M{} {}L{} {}", box.x + 1, box.bottom() - 1, box.right() - 1, box.y + 1);
        shape += element("path", {{"class", "strike"}, {"d", path}});
    }
    return shape;
}

Markup wire_shape(Distance reach, const Box& from, const Box& to) {
    return curve(from, to, strfmt("wire {}", look_of(reach).style));
}

Markup badge_shape(int x, int y, int number, Severity severity) {
    return element("circle", {{"class", to_string(severity)}, {"cx", x}, {"cy", y}, {"r", 8}}) +
           text_at(x, y + 4, "on inverse", std::to_string(number));
}

Markup key_entry(const Markup& sample, int width, const char* meaning) {
    const Markup picture = element("svg", {{"width", width}, {"height", 18}, {"aria-hidden", "true"}}, sample);
    return element("li", {}, picture + meaning);
}

}  // namespace

Markup rectangle(const Box& box, const std::string& style) {
    return element("rect",
                   {{"class", style}, {"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}});
}

Markup text_at(int x, int baseline, const std::string& style, const std::string& text) {
    return element("text", {{"class", style}, {"x", x}, {"y", baseline}}, text);
}

Markup text_in(const Box& box, int indent, const std::string& style, const std::string& text) {
    return text_at(box.x + indent, box.middle() + 4, style, text);
}

Markup tooltip(const std::string& text) { return element("title", {}, text); }

Markup curve(const Box& from, const Box& to, const std::string& style) {
    const int bend = (to.x - from.right()) / 4;
    const std::string path = strfmt("M{} {}C{} {} {} {} {} {}", from.right(), from.middle(), from.right() + bend,
                                    from.middle(), to.x - bend, to.middle(), to.x, to.middle());
    return element("path", {{"class", style}, {"d", path}});
}

Markup package_frame(const Box& first, const Box& last, int package) {
    const Box frame =
        Box{first.x, first.y, first.width + package_title_width, last.bottom() - first.y}.grown(package_margin);
    const std::string place = strfmt("translate({} {}) rotate(90)", frame.right() - 12, frame.middle());
    return rectangle(frame, "package") +
           element("text", {{"class", "tiny mid"}, {"transform", place}}, strfmt("package {}", package));
}

Markup Marks::core(Mark mark, const Box& box, const std::string& style) {
    cores_.insert(mark);
    return core_shape(mark, box, style);
}

Markup Marks::wire(Distance reach, const Box& from, const Box& to) {
    wires_.insert(reach);
    return wire_shape(reach, from, to);
}

Markup Marks::badge(int x, int y, int number, Severity severity) {
    has_badges_ = true;
    return badge_shape(x, y, number, severity);
}

Markup Marks::key() const {
    Markup entries;
    for (const Mark mark : cores_) {
        const Markup sample = core_shape(mark, {1, 1, 18, 16}, mark == Mark::own_core ? "c0" : "");
        entries += key_entry(sample, 20, look_of(mark).meaning);
    }
    for (const Distance reach : wires_)
        entries += key_entry(wire_shape(reach, {0, 0, 0, 18}, {36, 0, 0, 18}), 36, look_of(reach).meaning);
    if (has_badges_) entries += key_entry(badge_shape(9, 9, 1, Severity::note), 18, "number of a finding");
    return element("figcaption", {}, element("ul", {{"class", "key"}}, entries));
}

}  // namespace stepcheck
