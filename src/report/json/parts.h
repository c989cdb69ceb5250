#pragma once

#include "base/json_codec.h"
#include "check/check.h"

namespace stepcheck {

// The parts that JSON reports are made of. Their keys are written out, so no name in C++ is a name in a report.

Json finding_json(const Finding& finding);
Json record_json(const Step& step);
Json record_json(const Fact<GpuRuntime>& runtime);
Json record_json(const Allocation& allocation);
Json record_json(const Hardware& hardware);
Json software_json(const Run& run, const NodeClass& node);

}  // namespace stepcheck
