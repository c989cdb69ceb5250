#pragma once

#include <string>
#include <vector>

#include "report/properties.h"

namespace stepcheck {

/// One thing that is not the same in two runs. An empty value means that the run lacks it.
struct Change {
    Section section = Section::node;
    std::string name;
    std::string before;
    std::string after;
};

/// What differs between the most common kinds of node of two jobs, without job numbers and host names. For a search
/// path it gives only the entries that came or went, unless only their order changed. What only one of the two
/// looked at, such as a program's libraries, is left out.
std::vector<Change> changes_between(const Run& before, const Run& after);

}  // namespace stepcheck
