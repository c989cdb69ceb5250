#pragma once

#include <map>

#include "report/html/sketch.h"

namespace stepcheck {

struct Box {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    int right() const { return x + width; }
    int bottom() const { return y + height; }
    int centre() const { return x + width / 2; }
    int middle() const { return y + height / 2; }
    Box grown(int margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }
};

/// Where each part of a sketch goes, in pixels. From left to right: cores, ranks, GPUs, NICs.
struct Geometry {
    int width = 0;
    int height = 0;
    std::map<const Band*, Box> bands;
    std::map<const CoreRow*, Box> rows;
    std::map<const Chip*, Box> chips;
    std::map<int, Box> cores;
    std::map<int, Box> gpus;
    std::map<int, Box> nics;
};

/// The result points into the sketch.
Geometry lay_out(const Sketch& sketch);

}  // namespace stepcheck
