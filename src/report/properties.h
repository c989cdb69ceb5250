#pragma once

// A node as a flat list of named values, for setting two of them side by side.

#include <string>
#include <vector>

#include "derive/run.h"

namespace stepcheck {

enum class Section { step, node, rocm, tool, module, variable, library, gpu_code, rank };
constexpr auto spellings(Section) {
    return std::array{"step", "node", "rocm", "tool", "module", "variable", "library", "gpu code", "rank"};
}

struct Property {
    Section section = Section::node;
    std::string name;
    std::string value;
    bool is_lacking = false;  ///< `value` only says that there is none.
};

/// What is installed and selected. It leaves out all that changes from run to run without meaning anything.
std::vector<Property> software_properties(const NodeClass& node);
/// The shape of the step, and where its ranks landed on this kind of node.
std::vector<Property> step_properties(const Run& run, const NodeClass& node);

/// One property on two sides. A side that lacks it has an empty value.
struct PropertyPair {
    Section section = Section::node;
    std::string name;
    std::string left;
    std::string right;
    bool left_lacks = false;

    bool differs() const { return left != right; }
};

/// Section by section, in the order of first appearance.
std::vector<PropertyPair> pair_properties(const std::vector<Property>& left, const std::vector<Property>& right);

}  // namespace stepcheck
