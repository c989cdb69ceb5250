#pragma once

#include <string>
#include <vector>

#include "check/judge.h"
#include "derive/locality.h"

namespace stepcheck {

/// One label in a drawing: a rank, or several that would be drawn alike.
struct Chip {
    std::vector<int> positions;  ///< In NodeClass::ranks.
    std::vector<int> gcds;
    Distance reach = Distance::unbound;  ///< It decides the pattern of the lines to the GPUs.
    std::vector<int> findings{};         ///< Those that name a rank in its place on any host, by index.
};

/// The cores of one L3 group within one NUMA domain, and the ranks whose first core is among them.
struct CoreRow {
    std::string title;
    std::vector<int> cores{};
    std::vector<Chip> chips{};
};

/// A NUMA domain with all that is in it, or a place for what lies in none. A line that leaves its band is a far one.
struct Band {
    std::string title;
    std::vector<CoreRow> rows{};
    std::vector<int> gcds{};  ///< In the order of their nearest cores, so that a good binding has no crossing.
    std::vector<int> nics{};
};

/// What to draw of one kind of node, without coordinates.
struct Sketch {
    const NodeClass& node;
    std::string id;         ///< Its anchor in the page.
    bool has_ranks = true;  ///< A shell that `doctor` looked at has no binding to draw.
    std::vector<Band> bands{};
    CpuSet reserved{};
    CpuSet foreign{};  ///< Known not to be the job's, and not reserved.
    std::vector<int> foreign_gcds{};
};

Sketch sketch_node(const Run& run, const NodeClass& node, const Assessment& assessment, std::string id);

/// From top to bottom.
std::vector<const Chip*> chips_of(const Sketch& sketch);
std::string chip_anchor(const Sketch& sketch, const Chip& chip);
std::string finding_anchor(const Finding& finding);

/// The numbers of a chip's ranks on one host that a finding names.
std::vector<int> named_ranks(const Finding& finding, const Host& host, const Chip& chip);

}  // namespace stepcheck
