#include "report/html/geometry.h"

namespace stepcheck {
namespace {

constexpr int spacing = 6;
constexpr int band_title_width = 80;
constexpr int row_title_width = 48;
constexpr int core_width = 36;
constexpr int core_height = 32;
constexpr int label_height = 24;  // Of a chip, a GPU or a NIC, with the space around it.
constexpr int chip_width = 150;
constexpr int wire_width = 214;
constexpr int gpu_width = 220;
constexpr int nic_width = 66;
constexpr int nic_distance = 48;
constexpr int widest_lanes = 1050;

/// The horizontal measures, which all bands share.
struct Columns {
    int cores_in_a_line = 1;
    int group_width = 0;  // Of an L3 group's frame.
    int lane_width = 0;   // That, and the chips beside it.
    int lanes = 1;        // Without GPUs no line has to pass, so L3 groups can stand side by side.
    int gpus = 0;         // These three are edges.
    int nics = 0;
    int end = 0;
};

int lines_for(int count, int in_a_line) { return (count + in_a_line - 1) / in_a_line; }

Columns choose_columns(const Sketch& sketch) {
    const Hardware& hardware = sketch.node.hardware;
    int longest_row = 1;
    int most_rows = 1;
    bool chips_beside_cores = false;
    for (const Band& band : sketch.bands) {
        most_rows = std::max(most_rows, count_of(band.rows));
        for (const CoreRow& row : band.rows) {
            longest_row = std::max(longest_row, count_of(row.cores));
            chips_beside_cores = chips_beside_cores || (!row.cores.empty() && !row.chips.empty());
        }
    }
    const bool has_gpus = !hardware.gpus.empty();
    const bool has_wires = has_gpus && sketch.has_ranks;
    Columns columns;
    columns.cores_in_a_line = std::min(longest_row, longest_row > 16 ? 12 : 8);
    columns.group_width = row_title_width + columns.cores_in_a_line * core_width + spacing;
    columns.lane_width = columns.group_width + spacing + (chips_beside_cores || has_wires ? chip_width + spacing : 0);
    if (!has_gpus) {
        const int lines = lines_for(most_rows, std::max(widest_lanes / columns.lane_width, 1));
        columns.lanes = lines_for(most_rows, lines);
    }
    columns.gpus = band_title_width + columns.lanes * columns.lane_width + (has_wires ? wire_width : 2 * spacing);
    columns.nics = columns.gpus + (has_gpus ? gpu_width + nic_distance : 0);
    columns.end = columns.nics + (hardware.nics.empty() ? 0 : nic_width + 2 * spacing);
    return columns;
}

int cores_height(const CoreRow& row, const Columns& columns) {
    return lines_for(count_of(row.cores), columns.cores_in_a_line) * core_height;
}

int row_height(const CoreRow& row, const Columns& columns) {
    return std::max(cores_height(row, columns), count_of(row.chips) * label_height) + 2 * spacing;
}

/// The box of one of `count` labels that share a column evenly.
Box label_in(const Box& column, int index, int count) {
    constexpr int height = label_height - 3;
    const int middle = column.y + column.height * (2 * index + 1) / (2 * count);
    return {column.x, middle - height / 2, column.width, height};
}

void lay_out_row(Geometry& geometry, const CoreRow& row, const Columns& columns, const Box& box) {
    geometry.rows[&row] = box;
    const int cores_top = box.middle() - cores_height(row, columns) / 2;
    for (int i = 0; i < count_of(row.cores); ++i) {
        const Box cell{box.x + row_title_width + i % columns.cores_in_a_line * core_width,
                       cores_top + i / columns.cores_in_a_line * core_height, core_width, core_height};
        geometry.cores[row.cores[i]] = cell.grown(-1);
    }
    const Box chips{row.cores.empty() && columns.lanes > 1 ? box.x : box.right() + spacing, box.y, chip_width,
                    box.height};
    for (int i = 0; i < count_of(row.chips); ++i)
        geometry.chips[&row.chips[i]] = label_in(chips, i, count_of(row.chips));
    geometry.width = std::max(geometry.width, row.chips.empty() ? 0 : chips.right() + spacing);
}

/// Rows and GPUs are stretched to one height, which puts each GPU beside the L3 group that it is wired to.
void lay_out_band(Geometry& geometry, const Band& band, const Columns& columns) {
    int tallest = 0;
    for (const CoreRow& row : band.rows) tallest = std::max(tallest, row_height(row, columns));
    const int lines = lines_for(count_of(band.rows), columns.lanes);
    const int labels = std::max(count_of(band.gcds), count_of(band.nics));
    const int height = std::max(lines * tallest, labels * label_height);
    const int top = geometry.height + spacing;
    geometry.bands[&band] = {0, geometry.height, columns.end, height + 2 * spacing};
    geometry.height += height + 3 * spacing;

    for (int i = 0; i < count_of(band.rows); ++i) {
        const Box box{band_title_width + i % columns.lanes * columns.lane_width,
                      top + i / columns.lanes * height / lines + spacing / 2, columns.group_width,
                      height / lines - spacing};
        lay_out_row(geometry, band.rows[i], columns, box);
    }
    for (int i = 0; i < count_of(band.gcds); ++i)
        geometry.gpus[band.gcds[i]] = label_in({columns.gpus, top, gpu_width, height}, i, count_of(band.gcds));
    for (int i = 0; i < count_of(band.nics); ++i)
        geometry.nics[band.nics[i]] = label_in({columns.nics, top, nic_width, height}, i, count_of(band.nics));
}

}  // namespace

Geometry lay_out(const Sketch& sketch) {
    const Columns columns = choose_columns(sketch);
    Geometry geometry;
    geometry.width = columns.end;
    for (const Band& band : sketch.bands) lay_out_band(geometry, band, columns);
    for (auto& [band, box] : geometry.bands) box.width = geometry.width;
    return geometry;
}

}  // namespace stepcheck
