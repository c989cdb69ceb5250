#include "report/html/load_plot.h"

#include "base/format.h"
#include "base/lists.h"
#include "derive/run.h"
#include "derive/terms.h"
#include "model/activity.h"
#include "model/snapshot.h"
#include "report/html/geometry.h"
#include "report/html/markup.h"
#include "report/html/shapes.h"

namespace stepcheck {
namespace {

constexpr int label_width = 150;
constexpr int plot_width = 640;
constexpr int plot_height = 36;
constexpr int plot_pitch = 44;

/// Each part of the time is a level stretch.
Markup load_area(const Box& box, const std::vector<int>& loads) {
    std::string path = strfmt("M{} {}", box.x, box.bottom());
    for (int i = 0; i < count_of(loads); ++i)
        path += strfmt("V{}H{}", box.bottom() - box.height * std::min(loads[i], 100) / 100,
                       box.x + box.width * (i + 1) / count_of(loads));
    return element("path", {{"class", "load"}, {"d", strfmt("{}V{}Z", path, box.bottom())}});
}

}  // namespace

Markup plot_loads(const NodeClass& node) {
    const Host& host = *node.hosts.front();
    Markup rows;
    int y = 4;
    for (const GpuFigures& gpu : host.activity->gpus) {
        if (!gpu.load_percent || !has(node.resources.gcds, gpu.gcd)) continue;
        const Box box{label_width, y, plot_width, plot_height};
        rows += text_in({0, y, label_width, plot_height}, 0, "strong",
                        strfmt("{}: mean {} %", gcd_words(node.hardware, {gpu.gcd}), *gpu.load_percent));
        rows += rectangle(box, "band") + load_area(box, gpu.loads);
        y += plot_pitch;
    }
    if (rows.empty()) return {};
    rows += text_at(label_width, y + 8, "faint", "0 s") +
            text_at(label_width + plot_width, y + 8, "faint end", strfmt("{:.0f} s", host.activity->seconds));
    const std::string title = strfmt("GPU load over time on {}, from 0 to 100 %", host.name);
    const int width = label_width + plot_width + 4;
    return element(
        "figure", {},
        element("figcaption", {{"class", "faint"}}, title) + element("svg",
                                                                     {{"class", "node"},
                                                                      {"role", "img"},
                                                                      {"aria-label", title},
                                                                      {"width", width},
                                                                      {"height", y + 14},
                                                                      {"viewBox", strfmt("0 0 {} {}", width, y + 14)}},
                                                                     rows));
}

}  // namespace stepcheck
