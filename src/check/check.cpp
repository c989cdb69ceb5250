#include "check/check.h"

#include "base/format.h"
#include "base/lists.h"

namespace stepcheck {

// The build lists the files of checks/ in check_files.inc.
#define STEPCHECK_FILE(name) std::vector<Check> name##_checks();
#include "check_files.inc"
#undef STEPCHECK_FILE

const std::vector<Check>& all_checks() {
    static const std::vector<Check> checks = [] {
        std::vector<Check> list;
#define STEPCHECK_FILE(name) append(list, name##_checks());
#include "check_files.inc"
#undef STEPCHECK_FILE
        return list;
    }();
    return checks;
}

std::string to_string(Severity severity) {
    switch (severity) {
        case Severity::error: return "error";
        case Severity::warning: return "warning";
        case Severity::note: break;
    }
    return "note";
}

std::string to_string(const Consequence& consequence) {
    return strfmt("leads to {}[{}]: {}", to_string(consequence.severity), consequence.id, consequence.summary);
}

}  // namespace stepcheck
