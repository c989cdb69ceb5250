#pragma once

#include <optional>
#include <string>

#include "model/hardware.h"

namespace stepcheck::test {

/// The node in one of the shared hwloc dumps, such as "tioga-mi250x.xml". Nothing where those are absent.
std::optional<Hardware> recorded_node(const std::string& file);

}  // namespace stepcheck::test
